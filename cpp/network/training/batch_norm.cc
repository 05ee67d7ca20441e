#include "cpp/network/training/batch_norm.h"

#include <algorithm>
#include <cmath>

namespace polygames::network::training {

BatchNorm::BatchNorm(Workspace& workspace, int samples, int cells, int channels)
    : kernels_(workspace.kernels),
      samples_(samples),
      channels_(channels),
      board_{cells, padded(channels)},
      weight_(workspace.add_parameter({channels})),
      bias_(workspace.add_parameter({channels})),
      statistics_(workspace.add_statistics()),
      sums_(workspace.arena.rows(samples, 2 * board_.channels)),
      totals_(sums_.step) {
  for (float** values : {&mean_, &inverse_deviation_, &scale_, &shift_, &slope_, &offset_}) {
    *values = workspace.arena.allocate(board_.channels);
  }
}

void BatchNorm::measure(int sample, const float* input) {
  if (!statistics_.are_used) kernels_.moments(board_, input, sums_[sample]);
}

void BatchNorm::finish_forward() {
  if (statistics_.are_used) {
    std::copy_n(statistics_.mean, channels_, mean_);
    for (int c = 0; c < channels_; ++c) normalize(c, statistics_.variance[c]);
    return;
  }
  const double cells = board_.cells, count = cells * samples_;
  add_up_samples();
  // To the squared deviations within the samples, add those between them.
  double* squares = &totals_[board_.channels];
  for (int c = 0; c < channels_; ++c) mean_[c] = static_cast<float>(totals_[c] / samples_);
  for (int sample = 0; sample < samples_; ++sample) {
    for (int c = 0; c < channels_; ++c) {
      const double deviation = sums_[sample][c] - mean_[c];
      squares[c] += cells * deviation * deviation;
    }
  }
  const auto track = [&](float& running, double latest) {
    running = static_cast<float>(running + statistics_.momentum * (latest - running));
  };
  for (int c = 0; c < channels_; ++c) {
    normalize(c, squares[c] / count);
    track(statistics_.mean[c], mean_[c]);
    track(statistics_.variance[c], squares[c] / (count - 1));
  }
}

void BatchNorm::normalize(int channel, double variance) {
  inverse_deviation_[channel] = static_cast<float>(1 / std::sqrt(variance + statistics_.epsilon));
  scale_[channel] = weight_.values[channel] * inverse_deviation_[channel];
  shift_[channel] = bias_.values[channel] - mean_[channel] * scale_[channel];
}

void BatchNorm::activate(const float* input, const float* bias, const float* skip,
                         float* output) const {
  kernels_.activate(board_, {input, scale_, shift_, bias, skip, output});
}

void BatchNorm::propagate(int sample, const float* input, const float* output,
                          const float* gradient, const float* more, float* result) {
  kernels_.activation_gradient(board_,
                               {output, gradient, more, result, input, mean_, sums_[sample]});
}

void BatchNorm::begin_backward() {
  // Of each value in the statistics, which the gradient also goes through.
  const double share = statistics_.are_used ? 0 : 1.0 / board_.cells / samples_;
  add_up_samples();
  for (int c = 0; c < channels_; ++c) {
    const double of_bias = totals_[c];
    const double of_weight = totals_[board_.channels + c] * inverse_deviation_[c];
    bias_.gradient[c] = static_cast<float>(of_bias);
    weight_.gradient[c] = static_cast<float>(of_weight);
    slope_[c] = static_cast<float>(-scale_[c] * of_weight * inverse_deviation_[c] * share);
    offset_[c] = static_cast<float>(-scale_[c] * of_bias * share - slope_[c] * mean_[c]);
  }
}

void BatchNorm::input_gradient(const float* input, const float* gradient, float* result) const {
  kernels_.norm_gradient(board_, {gradient, input, scale_, slope_, offset_, result});
}

void BatchNorm::add_up_samples() {
  std::ranges::fill(totals_, 0);
  for (int sample = 0; sample < samples_; ++sample) {
    for (size_t i = 0; i < totals_.size(); ++i) totals_[i] += sums_[sample][i];
  }
}

}  // namespace polygames::network::training
