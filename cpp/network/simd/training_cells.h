// The kernels of a training step that work cell by cell: batch norm, the ReLU, and pooling.
//
// Tasks are copied before use, or each store would make the compiler read them again.
#pragma once

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {
namespace {

inline Floats at(const float* values, int index) { return load<Floats>(values + index); }
inline Floats at_or_zero(const float* values, int index) {
  return values != nullptr ? at(values, index) : Floats{};
}

// Adjacent channels, which go through a board together. One vector alone would use a part of each
// cache line, and wait for each of its sums.
template <int kVectors>
struct Group {
  int first;

  // Calls visit(vector, channel) for each of its vectors.
  template <class Visit>
  void for_each_vector(Visit visit) const {
    UNROLL for (int v = 0; v < kVectors; ++v) visit(v, first + v * kLanes);
  }

  // Calls visit(vector, index in the board) for each of its vectors in each cell.
  template <class Visit>
  void for_each_cell(BoardSize board, Visit visit) const {
    for (int cell = 0; cell < board.cells * board.channels; cell += board.channels) {
      for_each_vector([&](int v, int c) { visit(v, cell + c); });
    }
  }
};

// Three vectors are kept for each of a group's, in 16 registers.
template <int kVectors = 4, class Visit>
[[gnu::flatten]] void for_each_group(BoardSize board, Visit visit, int c = 0) {
  for (; c + kVectors * kLanes <= board.channels; c += kVectors * kLanes) visit(Group<kVectors>{c});
  if constexpr (kVectors * kLanes > kBlock) for_each_group<kVectors / 2>(board, visit, c);
}

inline void moments(BoardSize board, const float* input, float* output) {
  const float share = 1.0F / static_cast<float>(board.cells);
  for_each_group(board, [&]<int kVectors>(Group<kVectors> group) {
    // Deviations from the first cell are small enough for their squares to be summed in one pass.
    Floats origin[kVectors], sum[kVectors] = {}, squares[kVectors] = {};
    group.for_each_vector([&](int v, int c) { origin[v] = at(input, c); });
    group.for_each_cell(board, [&](int v, int i) {
      const Floats deviation = at(input, i) - origin[v];
      sum[v] += deviation;
      squares[v] += deviation * deviation;
    });
    group.for_each_vector([&](int v, int c) {
      store(output + c, origin[v] + sum[v] * share);
      store(output + board.channels + c, squares[v] - sum[v] * sum[v] * share);
    });
  });
}

inline void activate(BoardSize board, const Activation& original) {
  for_each_group(board, [&, task = original]<int kVectors>(Group<kVectors> group) {
    Floats scale[kVectors], shift[kVectors];
    group.for_each_vector([&](int v, int c) {
      scale[v] = at(task.scale, c);
      shift[v] = at(task.shift, c) + at_or_zero(task.bias, c);
    });
    group.for_each_cell(board, [&](int v, int i) {
      Floats value = at(task.input, i) * scale[v] + shift[v];
      if (task.skip != nullptr) value += at(task.skip, i);
      store(task.output + i, max(Floats{}, value));  // in this order a NaN stays one
    });
  });
}

inline void activation_gradient(BoardSize board, const ActivationGradient& original) {
  for_each_group(board, [&, task = original]<int kVectors>(Group<kVectors> group) {
    Floats mean[kVectors], sum[kVectors] = {}, correlation[kVectors] = {};
    group.for_each_vector([&](int v, int c) { mean[v] = at(task.mean, c); });
    group.for_each_cell(board, [&](int v, int i) {
      Floats gradient = at(task.gradient, i);
      if (task.skip != nullptr) gradient += at(task.skip, i);
      const Floats result = at(task.activation, i) <= 0 ? Floats{} : gradient;
      correlation[v] += result * (at(task.input, i) - mean[v]);
      sum[v] += result;
      store(task.result + i, result);
    });
    group.for_each_vector([&](int v, int c) {
      store(task.sums + c, sum[v]);
      store(task.sums + board.channels + c, correlation[v]);
    });
  });
}

inline void norm_gradient(BoardSize board, const NormGradient& original) {
  for_each_group(board, [&, task = original]<int kVectors>(Group<kVectors> group) {
    Floats scale[kVectors], slope[kVectors], offset[kVectors];
    group.for_each_vector([&](int v, int c) {
      scale[v] = at(task.scale, c);
      slope[v] = at(task.slope, c);
      offset[v] = at(task.offset, c);
    });
    group.for_each_cell(board, [&](int v, int i) {
      const Floats correction = at(task.input, i) * slope[v] + offset[v];
      store(task.result + i, at(task.gradient, i) * scale[v] + correction);
    });
  });
}

inline void pool(BoardSize board, const float* input, float* pooled, int32_t* argmax) {
  for_each_group(board, [&]<int kVectors>(Group<kVectors> group) {
    Floats sum[kVectors], highest[kVectors];
    Ints place[kVectors] = {};
    group.for_each_vector([&](int v, int c) { sum[v] = highest[v] = at(input, c); });
    for (int cell = 1; cell < board.cells; ++cell) {
      group.for_each_vector([&](int v, int c) {
        const Floats value = at(input, cell * board.channels + c);
        sum[v] += value;
        place[v] = value > highest[v] ? Ints{} + cell : place[v];
        highest[v] = max(value, highest[v]);
      });
    }
    group.for_each_vector([&](int v, int c) {
      store(pooled + c, sum[v] / static_cast<float>(board.cells));
      store(pooled + board.channels + c, highest[v]);
      store(argmax + c, place[v]);
    });
  });
}

inline void add_pool_gradient(BoardSize board, const float* pooled_gradient, const int32_t* argmax,
                              float* gradient) {
  for_each_group(board, [&]<int kVectors>(Group<kVectors> group) {
    Floats of_mean[kVectors];
    group.for_each_vector([&](int v, int c) {
      of_mean[v] = at(pooled_gradient, c) / static_cast<float>(board.cells);
    });
    group.for_each_cell(board,
                        [&](int v, int i) { store(gradient + i, at(gradient, i) + of_mean[v]); });
  });
  for (int c = 0; c < board.channels; ++c) {
    gradient[argmax[c] * board.channels + c] += pooled_gradient[board.channels + c];
  }
}

}  // namespace
}  // namespace polygames::network::training
