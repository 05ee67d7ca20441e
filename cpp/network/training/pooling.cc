#include "cpp/network/training/pooling.h"

#include <algorithm>

namespace polygames::network::training {

GlobalPool::GlobalPool(Context& context, int channels)
    : kernels_(context.kernels),
      board_(context.board(channels)),
      output_(context.arena.rows(context.shape.batch, 2 * board_.channels)),
      gradient_(context.arena.rows(context.shape.batch, 2 * board_.channels)),
      argmax_(context.arena.allocate<int32_t>(context.shape.batch * board_.channels)) {}

void GlobalPool::forward(int sample, const float* input) {
  kernels_.pool(board_, input, output_[sample], argmax_ + sample * board_.channels);
}

void GlobalPool::backward(int sample, float* input_gradient) const {
  kernels_.add_pool_gradient(board_, gradient_[sample], argmax_ + sample * board_.channels,
                             input_gradient);
}

PoolingBias::PoolingBias(Context& context, int channels)
    : context_(context),
      channels_(channels),
      weight_(context.add_parameter({channels, 2 * channels})),
      bias_(context.add_parameter({channels})),
      pool_(context, channels),
      by_output_(context.arena.rows(channels, 2 * padded(channels))),
      by_input_(context.arena.rows(2 * padded(channels), padded(channels))),
      weight_gradient_(context.arena.rows(channels, 2 * padded(channels))),
      output_(context.arena.rows(context.shape.batch, padded(channels))) {}

void PoolingBias::forward() {
  const int batch = context_.shape.batch, width = padded(channels_);
  copy({weight_.values, channels_}, 2 * channels_, channels_, {by_output_.data, width});
  transpose(by_output_, channels_, 2 * width, by_input_);
  copy({bias_.values, 0}, batch, channels_, output_);
  context_.kernels.multiply({.rows = batch,
                             .depth = 2 * width,
                             .columns = width,
                             .left = pool_.output(),
                             .right = by_input_,
                             .result = output_,
                             .accumulate = true});
}

void PoolingBias::backward(const Rows& gradient) {
  const int batch = context_.shape.batch, width = padded(channels_);
  context_.kernels.multiply({.rows = batch,
                             .depth = channels_,
                             .columns = 2 * width,
                             .left = gradient,
                             .right = by_output_,
                             .result = pool_.gradient()});
  context_.kernels.multiply({.rows = channels_,
                             .depth = batch,
                             .columns = 2 * width,
                             .left = gradient,
                             .right = pool_.output(),
                             .result = weight_gradient_,
                             .transposed = true});
  copy({weight_gradient_.data, width}, 2 * channels_, channels_, {weight_.gradient, channels_});
  std::fill_n(bias_.gradient, channels_, 0.0F);
  add_rows(gradient, batch, channels_, bias_.gradient);
}

}  // namespace polygames::network::training
