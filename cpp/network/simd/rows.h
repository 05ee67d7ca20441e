// The kernels of a table network.
#pragma once

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"

namespace polygames::network {
namespace {

inline int32_t shift_sums(const int16_t* rows, const uint32_t* added, int64_t additions,
                          const uint32_t* removed, int64_t removals, int16_t* sums) {
  // Unsigned, as a sum may wrap around on its way.
  using Words = uint16_t __attribute__((vector_size(4 * kLanes)));
  constexpr int kWords = 2 * kLanes, kVectors = kRowLanes / kWords;
  Words total[kVectors];
  UNROLL for (int v = 0; v < kVectors; ++v) total[v] = load<Words>(sums + v * kWords);
  for (int64_t i = 0; i < additions; ++i) {
    const int16_t* row = rows + int64_t{added[i]} * kRowLanes;
    UNROLL for (int v = 0; v < kVectors; ++v) total[v] += load<Words>(row + v * kWords);
  }
  for (int64_t i = 0; i < removals; ++i) {
    const int16_t* row = rows + int64_t{removed[i]} * kRowLanes;
    UNROLL for (int v = 0; v < kVectors; ++v) total[v] -= load<Words>(row + v * kWords);
  }
  UNROLL for (int v = 0; v < kVectors; ++v) store(sums + v * kWords, total[v]);
  int32_t output = 0;
  for (int i = 0; i < kRowLanes / 2; ++i) {
    const int16_t gate = sums[i] < 0 ? int16_t{0} : sums[i] > kOpenGate ? kOpenGate : sums[i];
    output += gate * sums[kRowLanes / 2 + i] >> kRowProductShift;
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
