// Products of small matrices, a block of the result at a time, with its sums in registers.
#pragma once

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {
namespace {

// Wider blocks leave too few registers for their operands, and taller ones for their addresses.
constexpr int kMostVectors = kMostSums >= 16 ? 4 : 2;
constexpr int kMostRows = 8;

constexpr int kCacheLine = 64;
// A narrow layer touches about one line of the batch's memory for so many.
constexpr int kProductsPerLine = 192;

// The start of the next `lines` to prefetch. If there are none it gives `idle`, which is in cache.
inline const char* take_prefetches(Prefetches* stack, ptrdiff_t lines, const void* idle) {
  if (stack == nullptr || stack->count == 0) return static_cast<const char*>(idle);
  Prefetches::Range& range = stack->ranges[stack->count - 1];
  const char* start = range.begin;
  if (range.end - start > lines * kCacheLine) {
    range.begin += lines * kCacheLine;
  } else {
    --stack->count;
  }
  return start;
}

// kStep is that of all three matrices, or 0 if it is not known until run time.
template <bool kTransposed, int kStep>
struct Multiplier {
  static ptrdiff_t step_of(const auto& matrix) { return kStep != 0 ? kStep : matrix.step; }

  template <int kRows, int kVectors>
  static void block(const Product& task, int row, int column) {
    const ptrdiff_t row_step = kTransposed ? 1 : step_of(task.left);
    const ptrdiff_t depth_step = kTransposed ? step_of(task.left) : 1;
    const float* left = task.left.data + row * row_step;
    const float* right = task.right.data + column;

    Floats sums[kRows][kVectors];
    UNROLL for (int r = 0; r < kRows; ++r) {
      UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Floats{};
    }
    const auto add_terms = [&] {
      Floats factors[kVectors];
      UNROLL for (int v = 0; v < kVectors; ++v) factors[v] = load<Floats>(right + v * kLanes);
      UNROLL for (int r = 0; r < kRows; ++r) {
        UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += left[r * row_step] * factors[v];
      }
      left += depth_step;
      right += step_of(task.right);
    };
    constexpr int kLines = 1 + (2 * kRows * kVectors * kLanes - 1) / kProductsPerLine;
    int pairs = task.depth / 2;
    const char* upcoming = take_prefetches(task.prefetches, kLines * pairs, right);
    for (; pairs > 0; --pairs, upcoming += kLines * kCacheLine) {
      UNROLL for (int i = 0; i < kLines; ++i) __builtin_prefetch(upcoming + i * kCacheLine, 0, 2);
      add_terms();
      add_terms();
    }
    if (task.depth % 2 != 0) add_terms();

    float* result = task.result.data + row * step_of(task.result) + column;
    const auto write = [&](bool accumulate) {
      UNROLL for (int r = 0; r < kRows; ++r, result += step_of(task.result)) {
        UNROLL for (int v = 0; v < kVectors; ++v) {
          float* place = result + v * kLanes;
          store(place, accumulate ? sums[r][v] + load<Floats>(place) : sums[r][v]);
        }
      }
    };
    task.accumulate ? write(true) : write(false);
  }

  // Covers the rows from `row` on with blocks of kRows, and what is left with lower ones.
  template <int kRows, int kVectors>
  static void rows(const Product& task, int row, int column) {
    // A block of two rows has too few sums to hide their latency: 4 + 4 is quicker than 6 + 2.
    const auto fits = [](int rows) { return rows >= kRows && (kRows <= 4 || rows != kRows + 2); };
    for (; fits(task.rows - row); row += kRows) block<kRows, kVectors>(task, row, column);
    if constexpr (kRows > 1) {
      constexpr int kLower = kRows > 2 ? (kRows - 1) / 2 * 2 : 1;
      if (row < task.rows) rows<kLower, kVectors>(task, row, column);
    }
  }

  template <int kVectors>
  static void columns(const Product& task, int column) {
    constexpr int kRows = kMostSums / kVectors < kMostRows ? kMostSums / kVectors : kMostRows;
    for (; column + kVectors * kLanes <= task.columns; column += kVectors * kLanes) {
      rows<kRows, kVectors>(task, 0, column);
    }
    if constexpr (kVectors * kLanes > kBlock) {
      if (column < task.columns) columns<kVectors - kBlock / kLanes>(task, column);
    }
  }

  // The task is copied, or each store would make the compiler read it again.
  [[gnu::flatten, gnu::noinline]] static void run(const Product& original) {
    const Product task = original;
    columns<kMostVectors>(task, 0);
  }
};

template <int kStep>
void multiply_with_step(const Product& task) {
  task.transposed ? Multiplier<true, kStep>::run(task) : Multiplier<false, kStep>::run(task);
}

// In narrow layers the blocks are brief, and a step that is a constant spares much of their set-up.
inline void multiply(const Product& task) {
  const ptrdiff_t step = task.left.step;
  const bool alike = task.right.step == step && task.result.step == step;
  if (alike && step == 32) return multiply_with_step<32>(task);
  if (alike && step == 64) return multiply_with_step<64>(task);
  multiply_with_step<0>(task);
}

}  // namespace
}  // namespace polygames::network::training
