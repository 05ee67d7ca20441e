#include "cpp/network/training/cell_linear.h"

#include <algorithm>

namespace polygames::network::training {

CellLinear::CellLinear(Context& context, int inputs, int outputs)
    : context_(context),
      inputs_(inputs),
      outputs_(outputs),
      weight_(context.add_parameter({outputs, inputs})),
      bias_(context.add_parameter({outputs})),
      by_output_(context.arena.rows(outputs, padded(inputs))),
      by_input_(context.arena.rows(inputs, padded(outputs))),
      padded_outputs_(context.arena.rows(context.threads(), context.cells() * padded(outputs))),
      weight_gradients_(context.arena.rows(context.threads(), outputs * padded(inputs))),
      bias_gradients_(context.arena.rows(context.threads(), padded(outputs))) {}

void CellLinear::begin_forward() {
  pad(weight_.values, outputs_, inputs_, by_output_.data);
  transpose(by_output_, outputs_, inputs_, by_input_);
}

void CellLinear::forward(const Worker& worker, const float* input, float* output) const {
  const Rows products{padded_outputs_[worker.index], padded(outputs_)};
  context_.kernels.multiply({.rows = context_.cells(),
                             .depth = inputs_,
                             .columns = padded(outputs_),
                             .left = {input, padded(inputs_)},
                             .right = by_input_,
                             .result = products});
  for (int cell = 0; cell < context_.cells(); ++cell, output += outputs_) {
    for (int i = 0; i < outputs_; ++i) output[i] = products[cell][i] + bias_.values[i];
  }
}

void CellLinear::backward(const Worker& worker, int sample, const float* input,
                          const float* gradient, float* input_gradient) const {
  const int cells = context_.cells(), width = padded(inputs_);
  const bool first = sample == worker.begin;
  context_.kernels.multiply({.rows = cells,
                             .depth = outputs_,
                             .columns = width,
                             .left = {gradient, outputs_},
                             .right = by_output_,
                             .result = {input_gradient, width}});
  context_.kernels.multiply({.rows = outputs_,
                             .depth = cells,
                             .columns = width,
                             .left = {gradient, outputs_},
                             .right = {input, width},
                             .result = {weight_gradients_[worker.index], width},
                             .transposed = true,
                             .accumulate = !first});
  float* bias_gradient = bias_gradients_[worker.index];
  if (first) std::fill_n(bias_gradient, outputs_, 0.0F);
  add_rows({gradient, outputs_}, cells, outputs_, bias_gradient);
}

void CellLinear::finish_backward() {
  unpad(sum_into_first(weight_gradients_, context_.threads()), outputs_, inputs_, weight_.gradient);
  std::copy_n(sum_into_first(bias_gradients_, context_.threads()), outputs_, bias_.gradient);
}

}  // namespace polygames::network::training
