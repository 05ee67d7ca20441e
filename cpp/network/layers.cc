#include "cpp/network/layers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace polygames::network {
namespace {

constexpr float kBatchNormEpsilon = 1e-5f;  // torch's default

// As measured with AVX2. Winograd's weights are several times larger, and a wide layer's come from
// main memory, which only a large board repays.
bool winograd_pays(const Board& board, const Filters& filters) {
  const int most_inputs = board.cells >= 64 ? 256 : 128;
  return 2 * direct_products(board) >= 3 * winograd_products(board) &&
         filters.inputs <= most_inputs;
}

// For each output, the smallest step between integer weights at which they fit the kernels' limits.
Buffer<float> weight_steps(const Filters& filters) {
  Buffer<float> steps(filters.outputs, 1e-20f);
  // A column's sums in pack_paired must fit a byte, though each of three weights is rounded up.
  for (int row = 0; row < 3 * filters.inputs; ++row) {
    const auto at = [&](int y) { return filters.row(3 * y + row % 3, row / 3); };
    const float *top = at(0), *middle = at(1), *bottom = at(2);
    for (int out = 0; out < filters.outputs; ++out) {
      const float sum = std::abs(top[out] + bottom[out]) + std::abs(middle[out]);
      const float most = std::max(sum, std::max(std::abs(top[out]), std::abs(bottom[out])));
      steps[out] = std::max(steps[out], most * (1.0f / (INT8_MAX - 3)));
    }
  }
  std::vector<float> positive(filters.outputs), negative(filters.outputs);
  for (size_t row = 0; row < filters.weights.size(); row += filters.outputs) {
    for (int out = 0; out < filters.outputs; ++out) {
      const float weight = filters.weights[row + out];
      positive[out] += std::max(weight, 0.0f);
      negative[out] -= std::min(weight, 0.0f);
    }
  }
  const int limit = kMaxWeightSum - 9 * filters.inputs;  // rounding may add a step to each
  for (int out = 0; out < filters.outputs; ++out) {
    steps[out] = std::max(steps[out], std::max(positive[out], negative[out]) / limit);
  }
  return steps;
}

// Neighbouring activations are alike, so a filter's rounding errors add up unless they cancel.
// Those of its weights that are nearest to a tie are rounded the other way, until they do.
void round_filter(std::array<float, 9>& weights) {
  std::array<float, 9> errors;
  float total = 0;
  for (int tap = 0; tap < 9; ++tap) {
    const float whole = std::rint(weights[tap]);
    total += errors[tap] = whole - weights[tap];
    weights[tap] = whole;
  }
  const float excess = std::copysign(1.0f, total);
  while (total * excess > 0.5f) {
    const auto worst = std::ranges::max_element(errors, {}, [&](float x) { return x * excess; });
    weights[worst - errors.begin()] -= excess;
    *worst -= excess;
    total -= excess;
  }
}

}  // namespace

const Tensor& find_tensor(const Weights& weights, const std::string& name,
                          const std::vector<int32_t>& shape) {
  const auto found = weights.find(name);
  const auto fits = [](int32_t length, int32_t wanted) {
    return wanted < 0 ? length > 0 : length == wanted;
  };
  if (found == weights.end() || !std::ranges::equal(found->second.shape, shape, fits)) {
    throw std::invalid_argument("the weights do not fit this game's network: see " + name);
  }
  return found->second;
}

Filters read_filters(const Weights& tensors, const std::string& name, int inputs, int outputs) {
  const auto norm = [&](const char* part) -> const std::vector<float>& {
    return find_tensor(tensors, name + ".norm." + part, {outputs}).values;
  };
  const int side =
      find_tensor(tensors, name + ".conv.weight", {-1, -1, -1, -1}).shape.back() == 1 ? 1 : 3;
  const float* kernel =
      find_tensor(tensors, name + ".conv.weight", {outputs, inputs, side, side}).values.data();
  const int first_tap = side == 1 ? 4 : 0;
  const auto &gain = norm("weight"), &shift = norm("bias");
  const auto &mean = norm("running_mean"), &variance = norm("running_var");
  Filters filters(inputs, outputs);
  for (int out = 0; out < outputs; ++out) {
    const float scale = gain[out] / std::sqrt(variance[out] + kBatchNormEpsilon);
    filters.bias[out] = shift[out] - mean[out] * scale;
    for (int in = 0; in < inputs; ++in) {
      for (int tap = first_tap; tap < 9 - first_tap; ++tap) {
        filters.row(tap, in)[out] = *kernel++ * scale;
      }
    }
  }
  return filters;
}

ConvLayer::ConvLayer(Filters filters, const Board& board, const Kernels& kernels)
    : filters_(std::move(filters)),
      board_(board),
      kernels_(&kernels),
      winograd_floats_(kernels.winograd_floats != nullptr && winograd_pays(board, filters_)),
      winograd_bytes_(kernels.winograd_bytes != nullptr && winograd_pays(board, filters_)),
      float_weights_(winograd_floats_ ? pack_winograd<float>(filters_, board)
                                      : pack_direct<float>(filters_)) {}

void ConvLayer::quantize(std::span<const float> ranges) {
  Filters whole = filters_;
  input_scale_.resize(whole.inputs);
  for (int in = 0; in < whole.inputs; ++in) {
    input_scale_[in] = kMaxActivation / ranges[in];
    const float step = ranges[in] / kMaxActivation;
    for (int tap = 0; tap < 9; ++tap) {
      for (float& weight : std::span(whole.row(tap, in), whole.outputs)) weight *= step;
    }
  }
  output_scale_ = weight_steps(whole);
  for (int in = 0; in < whole.inputs; ++in) {
    for (int out = 0; out < whole.outputs; ++out) {
      std::array<float, 9> filter;
      for (int tap = 0; tap < 9; ++tap) filter[tap] = whole.row(tap, in)[out] / output_scale_[out];
      round_filter(filter);
      for (int tap = 0; tap < 9; ++tap) whole.row(tap, in)[out] = filter[tap];
    }
  }
  if (winograd_bytes_) {
    short_weights_ = pack_winograd<int16_t>(whole, board_);
  } else {
    byte_weights_ = kernels_->paired_bytes ? pack_paired(whole) : pack_direct<int8_t>(whole);
  }
}

template <class Input, class Weight>
void ConvLayer::run(Convolve<Input, Weight> kernel, const Input* input,
                    const Buffer<Weight>& weights, Epilogue epilogue,
                    const Scratch& scratch) const {
  if (epilogue.bias == nullptr) epilogue.bias = bias();
  kernel({board_, filters_.inputs, filters_.outputs, input, weights.data(), epilogue, scratch});
}

void ConvLayer::apply(const float* input, Epilogue epilogue, const Scratch& scratch) const {
  run(winograd_floats_ ? kernels_->winograd_floats : kernels_->direct_floats, input, float_weights_,
      epilogue, scratch);
}

void ConvLayer::apply(const uint8_t* input, Epilogue epilogue, const Scratch& scratch) const {
  epilogue.scale = output_scale_.data();
  if (winograd_bytes_) {
    run(kernels_->winograd_bytes, input, short_weights_, epilogue, scratch);
  } else {
    const auto kernel = kernels_->paired_bytes ? kernels_->paired_bytes : kernels_->direct_bytes;
    run(kernel, input, byte_weights_, epilogue, scratch);
  }
}

DenseLayer::DenseLayer(const Weights& tensors, const std::string& name, int groups, int real_inputs,
                       int real_outputs)
    : inputs(groups * padded(real_inputs)), outputs(padded(real_outputs)) {
  const float* matrix =
      find_tensor(tensors, name + ".weight", {real_outputs, groups * real_inputs}).values.data();
  const std::vector<float>& shift = find_tensor(tensors, name + ".bias", {real_outputs}).values;
  weights.resize(inputs * outputs);
  bias.assign(shift.begin(), shift.end());
  bias.resize(outputs);
  for (int out = 0; out < real_outputs; ++out) {
    for (int group = 0; group < groups; ++group) {
      for (int in = 0; in < real_inputs; ++in) {
        weights[dense_index(group * padded(real_inputs) + in, out, inputs)] = *matrix++;
      }
    }
  }
}

RowLayer::RowLayer(const Weights& tensors, const std::string& name, int real_inputs, int outputs)
    : inputs(padded(real_inputs)), bias(find_tensor(tensors, name + ".bias", {outputs}).values) {
  const Tensor& matrix = find_tensor(tensors, name + ".weight", {outputs, real_inputs});
  weights.resize(static_cast<size_t>(outputs) * inputs);
  for (int out = 0; out < outputs; ++out) {
    std::copy_n(&matrix.values[out * real_inputs], real_inputs, &weights[out * inputs]);
  }
}

}  // namespace polygames::network
