#include "cpp/network/training/batch_norm.h"

#include <algorithm>
#include <cmath>

namespace polygames::network::training {

BatchNorm::BatchNorm(Context& context, int channels)
    : context_(context),
      channels_(channels),
      board_(context.board(channels)),
      weight_(context.add_parameter({channels})),
      bias_(context.add_parameter({channels})),
      statistics_(context.statistics.emplace_back()),
      sums_(context.arena.rows(context.shape.batch, 2 * board_.channels)),
      totals_(sums_.step) {
  for (float** values : {&mean_, &inverse_deviation_, &scale_, &shift_, &slope_, &offset_}) {
    *values = context.arena.allocate(board_.channels);
  }
}

void BatchNorm::measure(int sample, const float* input) {
  context_.kernels.moments(board_, input, sums_[sample]);
}

void BatchNorm::finish_forward() {
  const int batch = context_.shape.batch;
  const double cells = board_.cells, count = cells * batch;
  add_up_samples();
  // To the squared deviations within the samples, add those between them.
  double* squares = &totals_[board_.channels];
  for (int c = 0; c < channels_; ++c) mean_[c] = static_cast<float>(totals_[c] / batch);
  for (int sample = 0; sample < batch; ++sample) {
    for (int c = 0; c < channels_; ++c) {
      const double deviation = sums_[sample][c] - mean_[c];
      squares[c] += cells * deviation * deviation;
    }
  }
  const auto track = [&](float& running, double latest) {
    running = static_cast<float>(running + statistics_.momentum * (latest - running));
  };
  for (int c = 0; c < channels_; ++c) {
    inverse_deviation_[c] =
        static_cast<float>(1 / std::sqrt(squares[c] / count + statistics_.epsilon));
    scale_[c] = weight_.values[c] * inverse_deviation_[c];
    shift_[c] = bias_.values[c] - mean_[c] * scale_[c];
    track(statistics_.mean[c], mean_[c]);
    track(statistics_.variance[c], squares[c] / (count - 1));
  }
}

void BatchNorm::activate(const float* input, const float* bias, const float* skip,
                         float* output) const {
  context_.kernels.activate(board_, {input, scale_, shift_, bias, skip, output});
}

void BatchNorm::propagate(int sample, const float* input, const float* output,
                          const float* gradient, const float* more, float* result) {
  context_.kernels.activation_gradient(
      board_, {output, gradient, more, result, input, mean_, sums_[sample]});
}

void BatchNorm::begin_backward() {
  const double count = static_cast<double>(board_.cells) * context_.shape.batch;
  add_up_samples();
  for (int c = 0; c < channels_; ++c) {
    const double of_bias = totals_[c];
    const double of_weight = totals_[board_.channels + c] * inverse_deviation_[c];
    bias_.gradient[c] = static_cast<float>(of_bias);
    weight_.gradient[c] = static_cast<float>(of_weight);
    slope_[c] = static_cast<float>(-scale_[c] * of_weight * inverse_deviation_[c] / count);
    offset_[c] = static_cast<float>(-scale_[c] * of_bias / count - slope_[c] * mean_[c]);
  }
}

void BatchNorm::input_gradient(const float* input, const float* gradient, float* result) const {
  context_.kernels.norm_gradient(board_, {gradient, input, scale_, slope_, offset_, result});
}

void BatchNorm::add_up_samples() {
  std::ranges::fill(totals_, 0);
  for (int sample = 0; sample < context_.shape.batch; ++sample) {
    for (size_t i = 0; i < totals_.size(); ++i) totals_[i] += sums_[sample][i];
  }
}

}  // namespace polygames::network::training
