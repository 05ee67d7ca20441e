#include "cpp/network/training/cell_linear.h"

#include <algorithm>
#include <numeric>

namespace polygames::network::training {

CellLinear::CellLinear(Context& context, int inputs, const std::vector<int>& outputs)
    : context_(context),
      inputs_(inputs),
      outputs_(std::reduce(outputs.begin(), outputs.end())),
      by_output_(context.arena.rows(outputs_, padded(inputs))),
      by_input_(context.arena.rows(inputs, padded(outputs_))),
      joined_(context.arena.rows(context.threads, context.cells() * padded(outputs_))),
      weight_gradients_(context.arena.rows(context.threads, outputs_ * padded(inputs))),
      bias_gradients_(context.arena.rows(context.threads, padded(outputs_))) {
  int first = 0;
  for (const int count : outputs) {
    layers_.push_back(
        {first, count, context.add_parameter({count, inputs}), context.add_parameter({count})});
    first += count;
  }
}

void CellLinear::begin_forward() {
  for (const Layer& layer : layers_) {
    pad(layer.weight.values, layer.outputs, inputs_, by_output_[layer.first]);
  }
  transpose(by_output_, outputs_, inputs_, by_input_);
}

void CellLinear::forward(const Worker& worker, int sample, const float* input,
                         std::span<float* const> outputs) const {
  const int cells = context_.cells();
  const Rows products = joined(worker);
  context_.kernels.multiply({.rows = cells,
                             .depth = inputs_,
                             .columns = padded(outputs_),
                             .left = {input, padded(inputs_)},
                             .right = by_input_,
                             .result = products});
  for (size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const Rows output{outputs[i] + ptrdiff_t{sample} * cells * layer.outputs, layer.outputs};
    // There are few outputs and many cells, so the cells are the inner loop.
    for (int k = 0; k < layer.outputs; ++k) {
      const float bias = layer.bias.values[k];
      for (int cell = 0; cell < cells; ++cell) {
        output[cell][k] = products[cell][layer.first + k] + bias;
      }
    }
  }
}

void CellLinear::backward(const Worker& worker, int sample, const float* input,
                          std::span<const float* const> gradients, float* input_gradient) const {
  const int cells = context_.cells(), width = padded(inputs_);
  const bool first = sample == worker.begin;
  const Rows gradient = joined(worker);
  float* bias_gradient = bias_gradients_[worker.index];
  if (first) std::fill_n(bias_gradient, outputs_, 0.0F);
  for (size_t i = 0; i < layers_.size(); ++i) {
    const Layer& layer = layers_[i];
    const ConstRows own{gradients[i] + ptrdiff_t{sample} * cells * layer.outputs, layer.outputs};
    for (int k = 0; k < layer.outputs; ++k) {
      float sum = 0;
      for (int cell = 0; cell < cells; ++cell) {
        gradient[cell][layer.first + k] = own[cell][k];
        sum += own[cell][k];
      }
      bias_gradient[layer.first + k] += sum;
    }
  }
  context_.kernels.multiply({.rows = cells,
                             .depth = outputs_,
                             .columns = width,
                             .left = gradient,
                             .right = by_output_,
                             .result = {input_gradient, width}});
  context_.kernels.multiply({.rows = outputs_,
                             .depth = cells,
                             .columns = width,
                             .left = gradient,
                             .right = {input, width},
                             .result = {weight_gradients_[worker.index], width},
                             .transposed = true,
                             .accumulate = !first});
}

void CellLinear::finish_backward() {
  const ConstRows weights{sum_into_first(weight_gradients_, context_.threads), padded(inputs_)};
  const float* biases = sum_into_first(bias_gradients_, context_.threads);
  for (const Layer& layer : layers_) {
    unpad(weights[layer.first], layer.outputs, inputs_, layer.weight.gradient);
    std::copy_n(biases + layer.first, layer.outputs, layer.bias.gradient);
  }
}

}  // namespace polygames::network::training
