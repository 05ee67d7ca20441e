// The kernels of a table network.
#pragma once

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"

namespace polygames::network {
namespace {

inline int64_t shift_sums(const int16_t* rows, const uint32_t* added, int64_t additions,
                          const uint32_t* removed, int64_t removals, int32_t* sums) {
  // Two of a row's numbers are read as one, and parted by shifts, so no lane has to move.
  constexpr int kVectors = kRowLanes / (2 * kLanes);
  Ints even[kVectors]{}, odd[kVectors]{};
  const auto shift = [&](const uint32_t* chosen, int64_t count, int sign) INLINE {
    for (int64_t i = 0; i < count; ++i) {
      UNROLL for (int v = 0; v < kVectors; ++v) {
        const Ints pairs = load<Ints>(rows + int64_t{chosen[i]} * kRowLanes + 2 * v * kLanes);
        even[v] += sign * (pairs << 16 >> 16);
        odd[v] += sign * (pairs >> 16);
      }
    }
  };
  shift(added, additions, 1);
  shift(removed, removals, -1);
  int32_t halves[2][kRowLanes / 2];
  std::memcpy(halves[0], even, sizeof even);
  std::memcpy(halves[1], odd, sizeof odd);
  _Pragma("GCC unroll 1") for (int i = 0; i < kRowLanes / 2; ++i) {
    sums[2 * i] += halves[0][i];
    sums[2 * i + 1] += halves[1][i];
  }
  int64_t output = 0;
  _Pragma("GCC unroll 1") for (int i = 0; i < kRowLanes / 2; ++i) {
    const int32_t gate = sums[i] < 0 ? 0 : sums[i] > kOpenGate ? kOpenGate : sums[i];
    output += int64_t{gate} * sums[kRowLanes / 2 + i];
  }
  return output;
}

constexpr int kRowVectors = kRowLanes / kLanes;

inline void sum_rows(const float* rows, const uint32_t* chosen, int64_t count, float* sums) {
  Floats total[kRowVectors];
  UNROLL for (int v = 0; v < kRowVectors; ++v) total[v] = load<Floats>(sums + v * kLanes);
  for (int64_t i = 0; i < count; ++i) {
    const float* row = rows + int64_t{chosen[i]} * kRowLanes;
    UNROLL for (int v = 0; v < kRowVectors; ++v) total[v] += load<Floats>(row + v * kLanes);
  }
  UNROLL for (int v = 0; v < kRowVectors; ++v) store(sums + v * kLanes, total[v]);
}

inline void add_to_rows(float* rows, const uint32_t* chosen, int64_t count, const float* addend) {
  Floats own[kRowVectors];
  UNROLL for (int v = 0; v < kRowVectors; ++v) own[v] = load<Floats>(addend + v * kLanes);
  for (int64_t i = 0; i < count; ++i) {
    float* row = rows + int64_t{chosen[i]} * kRowLanes;
    UNROLL for (int v = 0; v < kRowVectors; ++v) {
      store(row + v * kLanes, load<Floats>(row + v * kLanes) + own[v]);
    }
  }
}

}  // namespace
}  // namespace polygames::network
