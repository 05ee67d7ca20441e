// A 3x3 convolution, batch norm in training mode, and the ReLU after them.
#pragma once

#include "cpp/network/training/batch_norm.h"
#include "cpp/network/training/context.h"

namespace polygames::network::training {

// Collects the memory that is to be prefetched. What is added last is fetched first.
class Upcoming : public Prefetches {
 public:
  Upcoming() : Prefetches{} {}

  void add(const Rows& boards, Slice slice) {
    if (slice.size() == 0 || count == kMostRanges) return;
    ranges[count++] = {reinterpret_cast<const char*>(boards[slice.begin]),
                       reinterpret_cast<const char*>(boards[slice.end])};
  }
};

// What a convolution reads. Batch norm must see a whole batch before it can finish any sample, so
// each layer's last steps are left until the next layer asks for a board, and are done in the L1
// cache. A board that is returned lasts until the worker's next call.
class Source {
 public:
  virtual ~Source() = default;

  // Once for each sample in the forward pass.
  virtual const float* compute(Worker& worker, int sample) = 0;
  // The same board again, in the backward pass.
  virtual const float* recall(Worker& worker, int sample) = 0;
  // Takes the gradient of that board, which it may overwrite.
  virtual void propagate(Worker& worker, int sample, float* gradient) = 0;
  virtual bool wants_gradient() const { return true; }

  // Each adds the boards that the call of that name will touch.
  virtual void before_compute(Slice, Upcoming&) const {}
  virtual void before_recall(Slice, Upcoming&) const {}
  virtual void before_propagate(Slice, Upcoming&) const {}
};

// Its parameters are the filters [outputs][3][3][inputs], and then the norm's.
class ConvNorm {
 public:
  // `gradient` is where it keeps that of the norm's output, from propagate() to backward().
  ConvNorm(Context& context, int inputs, int outputs, Rows gradient);

  // Of the whole batch, as far as the norm's statistics.
  void forward(Source& source);
  // Then: output = ReLU(norm + bias + skip). Either may be null; the bias is for each channel.
  void activate(int sample, const float* bias, const float* skip, float* output) const;

  // Takes the gradient of that output, in two parts. The second may be null.
  void propagate(int sample, const float* output, const float* gradient, const float* more);
  // Then, of the whole batch. It writes the parameters' gradients, and passes on the source's.
  void backward(Source& source);

  const Rows& convolved() const { return convolved_; }
  // After propagate(), the gradients of each sample's skip and bias.
  const Rows& skip_gradient() const { return gradient_; }
  const Rows& bias_gradient() const { return norm_.sums(); }

 private:
  void pack_filters();
  void forward(Source& source, Worker& worker);
  void backward(Source& source, Worker& worker);
  void sum_filter_gradients();

  Context& context_;
  int inputs_, outputs_;
  Parameter& filters_;
  BatchNorm norm_;
  float *by_input_, *by_output_;  // the filters, as Winograd's forward and backward passes want
  Rows filter_gradients_;         // of each thread
  Rows convolved_, gradient_;
};

}  // namespace polygames::network::training
