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

template <bool kTransposed, int kRows, int kVectors>
void multiply_block(const Product& task, int row, int column) {
  const ptrdiff_t row_step = kTransposed ? 1 : task.left.step;
  const ptrdiff_t depth_step = kTransposed ? task.left.step : 1;
  const ptrdiff_t right_step = task.right.step, result_step = task.result.step;
  const float* left = task.left.data + row * row_step;
  const float* right = task.right.data + column;
  float* result = task.result.data + row * result_step + column;

  const char* upcoming = take_prefetches(task.prefetches, task.depth, right);

  Floats sums[kRows][kVectors];
  UNROLL for (int r = 0; r < kRows; ++r) {
    UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = Floats{};
  }
  if (task.accumulate) {
    const float* place = result;
    UNROLL for (int r = 0; r < kRows; ++r) {
      UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] = load<Floats>(place + v * kLanes);
      place += result_step;
      asm("" : "+r"(place));
    }
  }
  for (ptrdiff_t k = 0, depth = task.depth; k < depth; ++k) {
    __builtin_prefetch(upcoming + k * kCacheLine, 0, 2);
    Floats factors[kVectors];
    UNROLL for (int v = 0; v < kVectors; ++v) {
      factors[v] = load<Floats>(right + k * right_step + v * kLanes);
    }
    UNROLL for (int r = 0; r < kRows; ++r) {
      const float factor = left[r * row_step + k * depth_step];
      UNROLL for (int v = 0; v < kVectors; ++v) sums[r][v] += factor * factors[v];
    }
  }
  UNROLL for (int r = 0; r < kRows; ++r) {
    UNROLL for (int v = 0; v < kVectors; ++v) store(result + v * kLanes, sums[r][v]);
    result += result_step;
    asm("" : "+r"(result));
  }
}

// Covers the rows from `row` on with blocks of kRows, and what is left with lower ones.
template <bool kTransposed, int kRows, int kVectors>
void multiply_rows(const Product& task, int row, int column) {
  // A block of two rows has too few sums to hide their latency: 4 + 4 is quicker than 6 + 2.
  const auto fits = [](int rows) { return rows >= kRows && (kRows <= 4 || rows != kRows + 2); };
  for (; fits(task.rows - row); row += kRows) {
    multiply_block<kTransposed, kRows, kVectors>(task, row, column);
  }
  if constexpr (kRows > 1) {
    constexpr int kLower = kRows > 2 ? (kRows - 1) / 2 * 2 : 1;
    if (row < task.rows) multiply_rows<kTransposed, kLower, kVectors>(task, row, column);
  }
}

template <bool kTransposed, int kVectors = kMostVectors>
void multiply_columns(const Product& task, int column = 0) {
  constexpr int kRows = kMostSums / kVectors < kMostRows ? kMostSums / kVectors : kMostRows;
  for (; column + kVectors * kLanes <= task.columns; column += kVectors * kLanes) {
    multiply_rows<kTransposed, kRows, kVectors>(task, 0, column);
  }
  // Narrower vectors always divide a block of channels evenly.
  if constexpr (kLanes == kBlock && kVectors > 1) {
    if (column < task.columns) multiply_columns<kTransposed, kVectors - 1>(task, column);
  }
}

inline void multiply(const Product& task) {
  if (task.transposed) {
    multiply_columns<true>(task);
  } else {
    multiply_columns<false>(task);
  }
}

}  // namespace
}  // namespace polygames::network::training
