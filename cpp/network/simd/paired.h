// The 3x3 convolution of bytes by Winograd's F(2, 3) down the board: four products give two rows,
// where the direct kernel makes six. Activations have seven bits, so a sum or a difference of two
// is still a byte. With rows d0 to d3, and the filter's rows g0 to g2:
//
//     a = (d1 + d2) (g0 + g1 + g2)     upper = (a + b) / 2 + (d0 - d2) g0
//     b = (d2 - d1) (g0 - g1 + g2)     lower = (a - b) / 2 + (d3 - d1) g2
#pragma once

#include "cpp/network/simd/direct.h"

#ifdef HAS_PAIRED_PRODUCTS
namespace polygames::network {
namespace {

struct Paired {
  using Task = Convolution<uint8_t, int8_t>;
  using Row = Direct<ByteProducts>;
  // The transformed rows of a pair. Each meets the weights of the same number.
  static constexpr int kTerms = kMiddleRow;

  static void convolve(const Task& task) {
    transform(task);
    Row::in_runs(task, stride_of(task), [&]<int Cells, int Vectors>(auto... where) {
      sum_columns<Cells, Vectors>(task, where...);
    });
  }

  static int stride_of(const Task& task) {
    return (3 * kPairedRows * task.inputs + kPairedOffsets * 4) * kBlock;
  }

  // Writes [inputs / 16][pairs][kTerms][width][16].
  [[gnu::noinline]] static void transform(const Task& task) {
    const int line = task.board.width * kBlock, height = task.board.height;
    const auto* const zeros = static_cast<const uint8_t*>(task.scratch.zeros);
    auto* target = static_cast<uint8_t*>(task.scratch.tiles);
    const uint8_t* const end = task.input + task.inputs * task.board.cells;
    for (const uint8_t* block = task.input; block < end; block += height * line) {
      for (int row = 0; row + 1 < height; row += 2, target += kTerms * line) {
        const uint8_t *first = block + row * line, *second = first + line;
        const uint8_t* above = row > 0 ? first - line : zeros;
        const uint8_t* below = row + 2 < height ? second + line : zeros;
        const auto step = [&]<class Vector>(int at, Vector) {
          const auto d1 = load<Vector>(first + at), d2 = load<Vector>(second + at);
          store(target + kSumRow * line + at, d1 + d2);
          store(target + kDifferenceRow * line + at, d2 - d1 + kPairedZero);
          store(target + kUpperRow * line + at, load<Vector>(above + at) - d2 + kPairedZero);
          store(target + kLowerRow * line + at, load<Vector>(below + at) - d1 + kPairedZero);
        };
        using Cell = uint8_t __attribute__((vector_size(kBlock)));
        using Cells = uint8_t __attribute__((vector_size(sizeof(Ints))));
        int at = 0;
        for (; at + 4 * kLanes <= line; at += 4 * kLanes) step(at, Cells{});
        for (; at < line; at += kBlock) step(at, Cell{});
      }
    }
  }

  // Writes the sums of `Cells` columns of the board, from `column` on.
  template <int Cells, int Vectors>
  [[gnu::noinline]] static void sum_columns(const Task& task, int column, const int8_t* weights,
                                            float* target) {
    const int width = task.board.width, pairs = task.board.height / 2, inputs = task.inputs;
    const int line = width * kBlock, block_stride = task.board.cells * kBlock;
    const int weight_stride = stride_of(task);
    const bool has_left = column > 0, has_right = column + Cells < width;
    Ints sums[Cells][Vectors];

    const auto add = [&](const uint8_t* run, int run_stride, int term) INLINE {
      const int8_t* next = weights + term * 3 * inputs * kBlock;
      for (int in = 0; in < inputs; in += kBlock, run += run_stride) {
        _Pragma("GCC unroll 1") for (int i = 0; i < kBlock; i += 4, next += 3 * 4 * kBlock) {
          Row::add_group(sums, run + i, has_left, has_right, next, weight_stride);
        }
      }
    };
    // Calls visit(sum, its place in the upper row, its cell, its vector).
    const auto for_each_sum = [&](auto visit) INLINE {
      UNROLL for (int v = 0; v < Vectors; ++v) {
        float* cells = target + vector_offset(v, block_stride) + column * kBlock;
        UNROLL for (int c = 0; c < Cells; ++c) visit(sums[c][v], cells + c * kBlock, c, v);
      }
    };
    // What the differences' zeros have added to a cell of the upper row or the lower.
    const auto offset = [&](int row, int c, int v) INLINE {
      const int cut = (c == 0 && !has_left ? 1 : 0) + (c == Cells - 1 && !has_right ? 2 : 0);
      return load<Ints>(weights + (3 * kPairedRows * inputs + (4 * row + cut) * 4) * kBlock +
                        vector_offset(v, weight_stride, 4));
    };

    const uint8_t* terms = static_cast<const uint8_t*>(task.scratch.tiles) + column * kBlock;
    for (int pair = 0; pair < pairs; ++pair, terms += kTerms * line, target += 2 * line) {
      const auto add_term = [&](int term)
                                INLINE { add(terms + term * line, pairs * kTerms * line, term); };
      for_each_sum([&](Ints& sum, float*, int, int) INLINE { sum = Ints{}; });
      add_term(kSumRow);
      for_each_sum([&](Ints& sum, float* place, int, int) INLINE { store(place, sum); });
      add_term(kDifferenceRow);
      for_each_sum([&](Ints& sum, float* place, int c, int v) INLINE {
        const Ints half = sum >> 1;
        store(place + line, load<Ints>(place) - half - offset(1, c, v));
        sum = half - offset(0, c, v);
      });
      add_term(kUpperRow);
      for_each_sum([&](Ints& sum, float* place, int, int) INLINE {
        store(place, sum);
        sum = load<Ints>(place + line);
      });
      add_term(kLowerRow);
      for_each_sum([&](Ints& sum, float* place, int, int) INLINE { store(place + line, sum); });
    }
    if (task.board.height % 2 == 0) return;
    const uint8_t* last = task.input + 2 * pairs * line + column * kBlock;
    for_each_sum([&](Ints& sum, float*, int, int) INLINE { sum = Ints{}; });
    if (pairs > 0) add(last - line, block_stride, kUpperRow);
    add(last, block_stride, kMiddleRow);
    for_each_sum([&](Ints& sum, float* place, int, int) INLINE { store(place, sum); });
  }
};

}  // namespace
}  // namespace polygames::network
#endif
