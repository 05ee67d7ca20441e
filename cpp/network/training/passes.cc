#include "cpp/network/training/passes.h"

#include <algorithm>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

std::unique_ptr<Trunk> make_trunk(const Shape& shape, const std::vector<bool>& pooling,
                                  const Heads& heads, const Kernels& kernels, int threads) {
  std::vector<int> layers{heads.policy_features};
  layers.insert(layers.end(), heads.auxiliary.begin(), heads.auxiliary.end());
  if (shape.height != 1 || shape.width != 1) {
    return make_board_trunk(shape, pooling, layers, kernels, threads);
  }
  require(std::ranges::count(pooling, true) == 0, "with no board there is nothing to pool");
  return make_flat_trunk(shape, static_cast<int>(pooling.size()), layers, kernels, threads);
}

void rectify(ConstRows input, int batch, const Features& output) {
  for (int row = 0; row < batch; ++row) {
    std::transform(input[row], input[row] + output.width, output.values[row],
                   [](float value) { return value < 0 ? 0 : value; });
  }
}

// Takes the gradient of that output back through the ReLU.
void rectify_gradient(const Features& output, int batch, Rows result) {
  for (int row = 0; row < batch; ++row) {
    std::transform(output.values[row], output.values[row] + output.width, output.gradient[row],
                   result[row], [](float value, float slope) { return value <= 0 ? 0 : slope; });
  }
}

}  // namespace

Passes::Passes(const Shape& shape, const std::vector<bool>& pooling, const Heads& heads,
               const Kernels& kernels, int threads)
    : heads_(heads),
      trunk_(make_trunk(shape, pooling, heads, kernels, threads)),
      workspace_(trunk_->workspace()),
      features_(workspace_.arena.rows(shape.batch, features())),
      value_hidden_(workspace_, trunk_->pooled(), 2 * shape.channels),
      value_input_{value_hidden_.output(), workspace_.rows(2 * shape.channels), 2 * shape.channels},
      value_(workspace_, value_input_, heads.values),
      cell_outputs_(1 + heads.auxiliary.size(), features_.data),
      cell_gradients_(cell_outputs_.size(), features_.data) {
  if (heads.is_dense) {
    dense_input_ = {workspace_.rows(features()), workspace_.rows(features()), features()};
    extra_logits_.emplace(workspace_, dense_input_, heads.extra_logits);
  } else if (heads.extra_logits != 0) {
    extra_logits_.emplace(workspace_, trunk_->pooled(), heads.extra_logits);
  }
  output_shapes_ = {{shape.batch, cell_logits() + heads.extra_logits}, {shape.batch, heads.values}};
  for (const int outputs : heads.auxiliary) {
    output_shapes_.push_back({shape.batch, shape.height, shape.width, outputs});
  }
  parameter_shapes_ = workspace_.parameter_shapes();
}

void Passes::forward(const float* planes, std::span<const float* const> parameters,
                     std::span<const RunningStatistics> statistics,
                     std::span<float* const> outputs) {
  require(outputs.size() == output_shapes_.size(), "the wrong number of outputs");
  const auto lock = workspace_.begin_forward(parameters, statistics);
  std::ranges::copy(outputs.subspan(2), cell_outputs_.begin() + 1);
  trunk_->forward(planes, cell_outputs_);
  forward_policy({outputs[0], output_shapes_[0][1]});
  rectify(value_hidden_.forward(), shape().batch, value_input_);
  unpad(value_.forward().data, shape().batch, heads_.values, outputs[1]);
}

void Passes::backward(std::span<const float* const> output_gradients,
                      std::span<float* const> gradients) {
  require(output_gradients.size() == output_shapes_.size(), "the wrong number of outputs");
  const auto lock = workspace_.begin_backward(gradients);
  value_.backward({output_gradients[1], heads_.values}, Gradient::kReplaces);
  rectify_gradient(value_input_, shape().batch, value_input_.gradient);
  value_hidden_.backward(value_input_.gradient, Gradient::kReplaces);
  backward_policy({output_gradients[0], output_shapes_[0][1]});
  std::ranges::copy(output_gradients.subspan(2), cell_gradients_.begin() + 1);
  trunk_->backward(cell_gradients_);
}

void Passes::forward_policy(Rows logits) {
  const int planes = heads_.policy_features;
  if (heads_.is_dense) rectify(features_, shape().batch, dense_input_);
  for (int sample = 0; sample < shape().batch && !heads_.is_dense; ++sample) {
    transpose({features_[sample], planes}, cells(), planes, {logits[sample], cells()});
  }
  if (!extra_logits_) return;
  copy(extra_logits_->forward(), shape().batch, heads_.extra_logits,
       {logits.data + cell_logits(), logits.step});
}

void Passes::backward_policy(ConstRows gradient) {
  const int planes = heads_.policy_features;
  if (extra_logits_) {
    extra_logits_->backward({gradient.data + cell_logits(), gradient.step},
                            heads_.is_dense ? Gradient::kReplaces : Gradient::kAdds);
  }
  if (heads_.is_dense) return rectify_gradient(dense_input_, shape().batch, features_);
  for (int sample = 0; sample < shape().batch; ++sample) {
    transpose({gradient[sample], cells()}, planes, cells(), {features_[sample], planes});
  }
}

}  // namespace polygames::network::training
