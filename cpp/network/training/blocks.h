// The stages of a trunk. Each is the source of the next.
#pragma once

#include <optional>

#include "cpp/network/training/conv_norm.h"
#include "cpp/network/training/pooling.h"

namespace polygames::network::training {

// The input planes. They are copied, so the caller need not keep them for the backward pass.
class Planes : public Source {
 public:
  explicit Planes(Context& context);

  void set(const float* planes);  // [batch][cells][planes]

  const float* compute(Worker& worker, int sample) override { return recall(worker, sample); }
  const float* recall(Worker& worker, int sample) override;
  void propagate(Worker&, int, float*) override {}
  bool wants_gradient() const override { return false; }

 private:
  const Context& context_;
  Rows planes_;
};

// Its passes are of the whole batch. They are called in the order of the stages, then in reverse.
class Stage : public Source {
 public:
  virtual void forward() = 0;
  virtual void backward() = 0;

  // A stage keeps its output, for the skip connection of the next.
  const float* output(int sample) const { return output_[sample]; }
  const float* recall(Worker&, int sample) final { return output_[sample]; }

  const Rows& outputs() const { return output_; }
  void before_recall(Slice slice, Upcoming& upcoming) const final { upcoming.add(output_, slice); }

  // As propagate(), with the gradient that comes along a skip connection. That may be null.
  virtual void propagate_with_skip(int sample, const float* gradient, const float* skip) = 0;
  void propagate(Worker&, int sample, float* gradient) final {
    propagate_with_skip(sample, gradient, nullptr);
  }

 protected:
  explicit Stage(Rows output) : output_(output) {}
  float* output_to_write(int sample) const { return output_[sample]; }

 private:
  Rows output_;
};

// Gradients of the whole batch. All stages share them, as only one at a time needs them.
struct SharedGradients {
  Rows trunk, branch;
};

// ReLU(norm(convolution(planes)))
class Stem : public Stage {
 public:
  Stem(Context& context, Source& planes, const SharedGradients& gradients);

  void forward() override { layer_.forward(planes_); }
  void backward() override { layer_.backward(planes_); }
  const float* compute(Worker& worker, int sample) override;
  void propagate_with_skip(int sample, const float* gradient, const float* skip) override;
  void before_compute(Slice slice, Upcoming& upcoming) const override;
  void before_propagate(Slice slice, Upcoming& upcoming) const override;

 private:
  Source& planes_;
  ConvNorm layer_;
};

// ReLU(x + second(ReLU(first(x) + bias(x)))), where only a pooling block has the bias.
class ResidualBlock : public Stage {
 public:
  ResidualBlock(Context& context, Stage& previous, const SharedGradients& gradients, bool pooling);

  void forward() override;
  void backward() override;
  const float* compute(Worker& worker, int sample) override;
  void propagate_with_skip(int sample, const float* gradient, const float* skip) override;
  void before_compute(Slice slice, Upcoming& upcoming) const override;
  void before_propagate(Slice slice, Upcoming& upcoming) const override;

 private:
  class Entry;
  class Middle;
  // For each channel of each sample.
  struct PoolingBias {
    explicit PoolingBias(Context& context)
        : pool(context, context.shape.channels),
          layer(context, pool.output(), context.shape.channels) {}

    GlobalPool pool;
    Linear layer;
  };

  Stage& previous_;
  ConvNorm first_, second_;
  std::optional<PoolingBias> bias_;
};

}  // namespace polygames::network::training
