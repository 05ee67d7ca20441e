#pragma once

#include <cstdint>
#include <iterator>

#include "games/core/hash.h"

namespace polygames {

// The index in [0, count) in whose share of the weights a point in (0, 1) falls.
template <class Weight>
int weighted_at(double point, int count, Weight weight) {
  double total = 0;
  for (int i = 0; i < count; ++i) total += weight(i);
  double left = point * total;
  int chosen = 0;
  for (int i = 0; i < count && left > 0; ++i) {
    const double share = weight(i);
    if (share > 0) chosen = i;
    left -= share;
  }
  return chosen;
}

// SplitMix64. Unlike <random>'s distributions, a seed gives the same draws on every platform.
class Rng {
 public:
  explicit Rng(uint64_t seed) : state_(mix(seed)) {}

  uint64_t next() { return mix(state_ += kGoldenGamma); }

  // Uniform in [0, bound).
  int below(int bound) { return static_cast<int>(((next() >> 32) * bound) >> 32); }

  // Uniform in (0, 1), both ends excluded, so that its logarithm is finite.
  double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

  template <class Range>
  auto pick(const Range& range) {
    return range[below(static_cast<int>(std::size(range)))];
  }

  // An index in [0, count), drawn in proportion to `weight(index)`. Some weight must be positive.
  template <class Weight>
  int weighted(int count, Weight weight) {
    return weighted_at(uniform(), count, weight);
  }

 private:
  uint64_t state_;
};

}  // namespace polygames
