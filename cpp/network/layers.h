// Layers with their weights laid out for the kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cpp/network/packing.h"
#include "cpp/network/weights.h"

namespace polygames::network {

enum class Precision : uint8_t { kFloat32, kInt8 };

// Where the weight from input `row` to output `out` lies, in a dense layer with `rows` inputs.
constexpr int dense_index(int row, int out, int rows) {
  return (out / kBlock * rows + row) * kBlock + out % kBlock;
}

// Throws std::invalid_argument unless there is a tensor of this shape; -1 matches any length.
const Tensor& find_tensor(const Weights& weights, const std::string& name,
                          const std::vector<int32_t>& shape);

// A 3x3 convolution, or a 1x1 one as its centre, with its batch norm folded in.
Filters read_filters(const Weights& tensors, const std::string& name, int inputs, int outputs);

// A convolution on one size of board, by whichever algorithm is faster there.
class ConvLayer {
 public:
  ConvLayer(Filters filters, const Board& board, const Kernels& kernels);

  // Prepares the integer form, for inputs that lie between zero and `ranges`.
  void quantize(std::span<const float> ranges);

  // The layer supplies the epilogue's scale, and its bias if that is null.
  void apply(const float* input, Epilogue epilogue, const Scratch& scratch) const;
  void apply(const uint8_t* input, Epilogue epilogue, const Scratch& scratch) const;

  const float* bias() const { return filters_.bias.data(); }
  // From a float input to its byte.
  const float* input_scale() const { return input_scale_.data(); }

 private:
  template <class Input, class Weight>
  void run(Convolve<Input, Weight> kernel, const Input* input, const Buffer<Weight>& weights,
           Epilogue epilogue, const Scratch& scratch) const;

  Filters filters_;
  Board board_;
  const Kernels* kernels_;
  bool winograd_floats_;
  bool winograd_bytes_;
  Buffer<float> float_weights_;
  Buffer<int8_t> byte_weights_;    // for the direct kernel, or the paired one
  Buffer<int16_t> short_weights_;  // for Winograd's
  Buffer<float> input_scale_;
  Buffer<float> output_scale_;  // from a sum of byte products to a float
};

struct DenseLayer {
  // The inputs are `groups` runs of `inputs`, each padded, as pooling gives them.
  DenseLayer(const Weights& tensors, const std::string& name, int groups, int inputs, int outputs);

  void apply(const Kernels& kernels, const float* input, float* output) const {
    kernels.dense(inputs, outputs, weights.data(), bias.data(), input, output);
  }

  int inputs;
  int outputs;
  Buffer<float> weights;
  Buffer<float> bias;
};

// A layer whose outputs are computed one at a time, because few are ever wanted.
struct RowLayer {
  RowLayer(const Weights& tensors, const std::string& name, int inputs, int outputs);

  // The blocks of `input` lie `stride` apart.
  float apply(const Kernels& kernels, const float* input, int stride, int output) const {
    return bias[output] + kernels.dot(inputs, input, stride, &weights[output * inputs]);
  }

  int inputs;  // padded
  Buffer<float> weights;
  std::vector<float> bias;
};

}  // namespace polygames::network
