// The kernels of a training step that work cell by cell, and the table of them all.
//
// Tasks are copied before use, or each store would make the compiler read them again.

#include "cpp/network/simd/training_products.h"
#include "cpp/network/simd/training_transforms.h"
#include "cpp/network/simd/vectors.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {
namespace {

Floats at(const float* values, int index) { return load<Floats>(values + index); }
Floats at_or_zero(const float* values, int index) {
  return values != nullptr ? at(values, index) : Floats{};
}

void moments(BoardSize board, const float* input, float* output) {
  const int end = board.cells * board.channels;
  const float share = 1.0F / static_cast<float>(board.cells);
  for (int c = 0; c < board.channels; c += kLanes) {
    // Deviations from the first cell are small enough for their squares to be summed in one pass.
    const Floats origin = at(input, c);
    Floats sum{}, squares{};
    for (int i = c; i < end; i += board.channels) {
      const Floats deviation = at(input, i) - origin;
      sum += deviation;
      squares += deviation * deviation;
    }
    store(output + c, origin + sum * share);
    store(output + board.channels + c, squares - sum * sum * share);
  }
}

void activate(BoardSize board, const Activation& original) {
  const Activation task = original;
  const int end = board.cells * board.channels;
  for (int c = 0; c < board.channels; c += kLanes) {
    const Floats scale = at(task.scale, c), shift = at(task.shift, c) + at_or_zero(task.bias, c);
    for (int i = c; i < end; i += board.channels) {
      const Floats value = at(task.input, i) * scale + shift + at_or_zero(task.skip, i);
      store(task.output + i, max(Floats{}, value));  // in this order a NaN stays one
    }
  }
}

void activation_gradient(BoardSize board, const ActivationGradient& original) {
  const ActivationGradient task = original;
  const int end = board.cells * board.channels;
  for (int c = 0; c < board.channels; c += kLanes) {
    const Floats mean = at(task.mean, c);
    Floats sum{}, correlation{};
    for (int i = c; i < end; i += board.channels) {
      const Floats gradient = at(task.gradient, i) + at_or_zero(task.skip, i);
      const Floats result = at(task.activation, i) <= 0 ? Floats{} : gradient;
      store(task.result + i, result);
      sum += result;
      correlation += result * (at(task.input, i) - mean);
    }
    store(task.sums + c, sum);
    store(task.sums + board.channels + c, correlation);
  }
}

void norm_gradient(BoardSize board, const NormGradient& original) {
  const NormGradient task = original;
  const int end = board.cells * board.channels;
  for (int c = 0; c < board.channels; c += kLanes) {
    const Floats scale = at(task.scale, c), mean = at(task.mean, c);
    const Floats slope = at(task.slope, c), offset = at(task.offset, c);
    for (int i = c; i < end; i += board.channels) {
      store(task.result + i,
            at(task.gradient, i) * scale + ((at(task.input, i) - mean) * slope + offset));
    }
  }
}

void pool(BoardSize board, const float* input, float* pooled, int32_t* argmax) {
  for (int c = 0; c < board.channels; c += kLanes) {
    Floats sum = at(input, c), highest = sum;
    Ints place{};
    for (int cell = 1; cell < board.cells; ++cell) {
      const Floats value = at(input, cell * board.channels + c);
      sum += value;
      place = value > highest ? Ints{} + cell : place;
      highest = max(value, highest);
    }
    store(pooled + c, sum / static_cast<float>(board.cells));
    store(pooled + board.channels + c, highest);
    store(argmax + c, place);
  }
}

void add_pool_gradient(BoardSize board, const float* pooled_gradient, const int32_t* argmax,
                       float* gradient) {
  for (int c = 0; c < board.channels; c += kLanes) {
    const Floats usual = at(pooled_gradient, c) / static_cast<float>(board.cells);
    const Floats at_maximum = usual + at(pooled_gradient, board.channels + c);
    const auto place = load<Ints>(argmax + c);
    for (int cell = 0; cell < board.cells; ++cell) {
      const int i = cell * board.channels + c;
      store(gradient + i, at(gradient, i) + (place == cell ? at_maximum : usual));
    }
  }
}

}  // namespace

namespace kernels {

extern const Kernels KERNELS = {
    .name = NAME_OF(KERNELS),
    .to_points = to_points,
    .to_cells = to_cells,
    .multiply = multiply,
    .moments = moments,
    .activate = activate,
    .activation_gradient = activation_gradient,
    .norm_gradient = norm_gradient,
    .pool = pool,
    .add_pool_gradient = add_pool_gradient,
};

}  // namespace kernels
}  // namespace polygames::network::training
