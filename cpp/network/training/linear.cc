#include "cpp/network/training/linear.h"

#include <algorithm>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

std::vector<int> weight_shape(const Features& input, int outputs, bool is_convolution) {
  require(outputs > 0 && outputs <= kMostWidth, "a head's size is out of range");
  const int inputs = input.runs * input.repeats * input.width;
  return is_convolution ? std::vector{outputs, 1, 1, inputs} : std::vector{outputs, inputs};
}

}  // namespace

Linear::Linear(Workspace& workspace, const Features& input, int outputs, bool is_convolution)
    : workspace_(workspace),
      input_(input),
      outputs_(outputs),
      depth_(row_length() - padded(input.width) + input.width),
      weight_(workspace.add_parameter(weight_shape(input, outputs, is_convolution))),
      bias_(is_convolution ? nullptr : &workspace.add_parameter({outputs})),
      by_output_(workspace.arena.rows(outputs, row_length())),
      by_input_(workspace.arena.rows(depth_, padded(outputs))),
      weight_gradient_(workspace.arena.rows(outputs, row_length())),
      output_(workspace.rows(outputs)) {}

Rows Linear::forward() {
  const int batch = workspace_.shape.batch, width = input_.width, runs = outputs_ * input_.runs;
  const ConstRows weight{weight_.values, input_.repeats * width};
  const Rows packed{by_output_.data, padded(width)};
  copy(weight, runs, width, packed);
  for (int run = 0; run < runs && input_.repeats > 1; ++run) {
    add_rows({weight[run] + width, width}, input_.repeats - 1, width, packed[run]);
  }
  transpose(by_output_, outputs_, depth_, by_input_);
  if (bias_ != nullptr) copy({bias_->values, 0}, batch, outputs_, output_);
  workspace_.multiply({.rows = batch,
                       .depth = depth_,
                       .columns = padded(outputs_),
                       .left = input_.values,
                       .right = by_input_,
                       .result = output_,
                       .accumulate = bias_ != nullptr});
  return output_;
}

void Linear::backward(ConstRows gradient, Gradient of_input) {
  const int batch = workspace_.shape.batch, width = input_.width;
  workspace_.multiply({.rows = outputs_,
                       .depth = batch,
                       .columns = row_length(),
                       .left = gradient,
                       .right = input_.values,
                       .result = weight_gradient_,
                       .transposed = true});
  for (int i = 0; i < input_.repeats; ++i) {
    copy({weight_gradient_.data, padded(width)}, outputs_ * input_.runs, width,
         {weight_.gradient + i * width, input_.repeats * width});
  }
  if (bias_ != nullptr) {
    std::fill_n(bias_->gradient, outputs_, 0.0F);
    add_rows(gradient, batch, outputs_, bias_->gradient);
  }
  if (input_.gradient.data == nullptr) return;
  workspace_.multiply({.rows = batch,
                       .depth = outputs_,
                       .columns = row_length(),
                       .left = gradient,
                       .right = by_output_,
                       .result = input_.gradient,
                       .accumulate = of_input == Gradient::kAdds});
}

}  // namespace polygames::network::training
