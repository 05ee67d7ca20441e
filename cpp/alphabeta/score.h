// Alpha-beta's values: whole numbers, for the player to move.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "cpp/tables/network.h"

namespace polygames::alphabeta {

inline constexpr int kMostPlies = 120;  // from the root
// A win scores this, less its plies from the root. All other scores lie within kMostGuess.
inline constexpr int kWin = 30'000;
inline constexpr int kMostGuess = 16 * tables::kScoreUnit;
inline constexpr int kBeyond = kWin + 1;

// What a score says of the true one.
enum class Bound : int8_t { kAtMost = -1, kExact = 0, kAtLeast = 1 };

constexpr bool is_proven(int score) { return score > kMostGuess || score < -kMostGuess; }

inline float value_of(int score) {
  return std::tanh(static_cast<float>(score) / tables::kScoreUnit);
}

// Never a proof.
inline int score_of(float value) {
  constexpr float kSurest = 0.9999f;
  return static_cast<int>(
      std::lrint(std::atanh(std::clamp(value, -kSurest, kSurest)) * tables::kScoreUnit));
}

}  // namespace polygames::alphabeta
