// What the search leaves out. Margins are scores, and were tuned in Chess and Minishogi. A move's
// surprise is the negative logarithm of its probability, in the unit of logits.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "cpp/tables/network.h"

namespace polygames::alphabeta {

using tables::kLogitUnit;

inline constexpr int kStandMargin = 170;  // above the window, for each ply of depth
inline constexpr int kForcedShare = 4;
// From here on, a position for which the table has no move is searched a ply less deeply.
inline constexpr int kLeastDepthWithNoMove = 3;

// At a leaf: the most plies that follow, the moves that are tried, and the gains that count.
inline constexpr int kMostQuiescence = 6, kMostQuietSurprise = 240;
inline constexpr int kLeastSwing = 50, kMostSwing = 800;

// Whether to give up a move, and so all that are left, where the score must rise by `shortfall`.
constexpr bool is_hopeless(int depth, int tried, int surprise, int shortfall) {
  constexpr int kLeastSurprise = 700, kMargin = 150, kMostFutileDepth = 6;
  const bool is_futile = depth <= kMostFutileDepth && shortfall >= kMargin * (depth + 1);
  const bool is_late = 8 * tried > 3 + 5 * depth * depth;
  return surprise >= kLeastSurprise && (is_late || (is_futile && tried >= depth));
}

// The plies by which a move's first search is shortened. A position `improves` if its score is
// above that of two plies before.
inline int reduction(int depth, int tried, int surprise, bool is_open, bool improves) {
  static const auto kLogarithms = [] {
    std::array<float, 64> table{};
    for (size_t i = 1; i < table.size(); ++i) table[i] = std::log(static_cast<float>(i));
    return table;
  }();
  if (depth < 2) return 0;
  const float lateness = kLogarithms[std::min(depth, 63)] * kLogarithms[std::min(tried + 1, 63)];
  const float nats = static_cast<float>(std::min(surprise, 8 * kLogitUnit)) / kLogitUnit;
  const float plies = (improves ? 0 : 0.6f) + 0.5f * lateness + 0.22f * nats;
  return std::max(static_cast<int>(plies) - (is_open ? 1 : 0), 0);
}

}  // namespace polygames::alphabeta
