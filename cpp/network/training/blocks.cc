#include "cpp/network/training/blocks.h"

#include <algorithm>

namespace polygames::network::training {

Planes::Planes(Context& context)
    : context_(context),
      planes_(context.arena.rows(context.shape.batch, context.cells() * context.shape.planes)) {}

void Planes::set(const float* planes) {
  std::copy_n(planes, context_.shape.batch * planes_.step, planes_.data);
}

const float* Planes::recall(Worker& worker, int sample) {
  pad(planes_[sample], context_.cells(), context_.shape.planes, worker.activation);
  return worker.activation;
}

Stem::Stem(Context& context, Source& planes, const SharedGradients& gradients)
    : Stage(context.boards(context.shape.channels)),
      planes_(planes),
      layer_(context, context.shape.planes, context.shape.channels, gradients.trunk) {}

const float* Stem::compute(Worker&, int sample) {
  layer_.activate(sample, nullptr, nullptr, output_to_write(sample));
  return output(sample);
}

void Stem::propagate_with_skip(int sample, const float* gradient, const float* skip) {
  layer_.propagate(sample, output(sample), gradient, skip);
}

void Stem::before_compute(Slice slice, Upcoming& upcoming) const {
  upcoming.add(outputs(), slice);
  upcoming.add(layer_.convolved(), slice);
}

void Stem::before_propagate(Slice slice, Upcoming& upcoming) const {
  upcoming.add(layer_.skip_gradient(), slice);
  upcoming.add(layer_.convolved(), slice);
}

// What the first convolution reads: the block's input, which the pool and the skip read too.
class ResidualBlock::Entry : public Source {
 public:
  explicit Entry(ResidualBlock& block) : block_(block) {}

  const float* compute(Worker& worker, int sample) override {
    const float* input = block_.previous_.compute(worker, sample);
    if (block_.bias_) block_.bias_->pool.forward(sample, input);
    return input;
  }

  const float* recall(Worker&, int sample) override { return block_.previous_.output(sample); }

  void propagate(Worker&, int sample, float* gradient) override {
    if (block_.bias_) block_.bias_->pool.backward(sample, gradient);
    block_.previous_.propagate_with_skip(sample, gradient, block_.second_.skip_gradient()[sample]);
  }
  void before_compute(Slice slice, Upcoming& upcoming) const override {
    block_.previous_.before_compute(slice, upcoming);
  }
  void before_recall(Slice slice, Upcoming& upcoming) const override {
    block_.previous_.before_recall(slice, upcoming);
  }
  void before_propagate(Slice slice, Upcoming& upcoming) const override {
    block_.previous_.before_propagate(slice, upcoming);
  }

 private:
  ResidualBlock& block_;
};

// What the second convolution reads. It is quicker to compute again than to keep.
class ResidualBlock::Middle : public Source {
 public:
  explicit Middle(ResidualBlock& block) : block_(block) {}

  const float* compute(Worker& worker, int sample) override {
    const float* bias = block_.bias_ ? block_.bias_->layer.output()[sample] : nullptr;
    block_.first_.activate(sample, bias, nullptr, worker.activation);
    return worker.activation;
  }

  const float* recall(Worker& worker, int sample) override { return compute(worker, sample); }

  void propagate(Worker& worker, int sample, float* gradient) override {
    block_.first_.propagate(sample, recall(worker, sample), gradient, nullptr);
  }
  void before_compute(Slice slice, Upcoming& upcoming) const override {
    upcoming.add(block_.first_.convolved(), slice);
  }
  void before_recall(Slice slice, Upcoming& upcoming) const override {
    before_compute(slice, upcoming);
  }
  void before_propagate(Slice slice, Upcoming& upcoming) const override {
    upcoming.add(block_.first_.skip_gradient(), slice);
  }

 private:
  ResidualBlock& block_;
};

ResidualBlock::ResidualBlock(Context& context, Stage& previous, const SharedGradients& gradients,
                             bool pooling)
    : Stage(context.boards(context.shape.channels)),
      previous_(previous),
      first_(context, context.shape.channels, context.shape.channels, gradients.branch),
      second_(context, context.shape.channels, context.shape.channels, gradients.trunk) {
  if (pooling) bias_.emplace(context);
}

void ResidualBlock::forward() {
  Entry entry(*this);
  Middle middle(*this);
  first_.forward(entry);
  if (bias_) bias_->layer.forward();
  second_.forward(middle);
}

void ResidualBlock::backward() {
  Entry entry(*this);
  Middle middle(*this);
  second_.backward(middle);
  if (bias_) bias_->layer.backward(first_.bias_gradient(), Gradient::kReplaces);
  first_.backward(entry);
}

const float* ResidualBlock::compute(Worker&, int sample) {
  second_.activate(sample, nullptr, previous_.output(sample), output_to_write(sample));
  return output(sample);
}

void ResidualBlock::propagate_with_skip(int sample, const float* gradient, const float* skip) {
  second_.propagate(sample, output(sample), gradient, skip);
}

void ResidualBlock::before_compute(Slice slice, Upcoming& upcoming) const {
  upcoming.add(outputs(), slice);
  upcoming.add(previous_.outputs(), slice);
  upcoming.add(second_.convolved(), slice);
}

void ResidualBlock::before_propagate(Slice slice, Upcoming& upcoming) const {
  upcoming.add(second_.skip_gradient(), slice);
  upcoming.add(second_.convolved(), slice);
}

}  // namespace polygames::network::training
