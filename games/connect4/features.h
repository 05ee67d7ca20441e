// A threat is an empty cell that would give a side four. Endgames turn on the rows of the threats:
// when columns fill up, the first player gets the odd rows and the second the even ones.
#pragma once

#include "games/connect4/geometry.h"
#include "games/core/features.h"

namespace polygames::connect4 {

inline constexpr FeatureInfo kFeatures{
    16, 2,
    "More bit planes follow for each side, of empty cells: those of its open lines; of its lines "
    "that lack cells in its own rows alone, the first player's being the odd ones; those that "
    "would make a threat, two threats, a threat in its own rows, one in the others, and one next "
    "above or below a threat; and those above its threats. More numbers follow: whether an odd "
    "number of cells can be filled before a threat is reached, and the share of empty cells."};

// The cells from which `bits` lie so far on.
template <class Bits>
Bits shifted(const Bits& bits, int distance) {
  return distance > 0 ? bits >> distance : bits << -distance;
}

// Visits the cells that would make four with two of `stones` and the cell at some distance.
template <class Bits, class Visit>
void for_each_distance(const Bits& stones, int step, Visit visit) {
  if (step <= 0) __builtin_unreachable();  // so each shift's direction is known when compiling
  const auto along = [&](int way) {
    const auto at = [&](int steps) { return shifted(stones, steps * way); };
    visit((at(-2) & at(-1)) | (at(-1) & at(2)) | (at(2) & at(3)), way);
    visit(at(1) & (at(-1) | at(3)), 2 * way);
    visit(at(1) & at(2), 3 * way);
  };
  along(step);
  along(-step);
}

// Empty cells, by what one side's lines through them offer.
template <class Bits>
struct OpenLines {
  OpenLines(const Geometry<Bits>& board, const Bits& stones, const Bits& empty, Player player)
      : threats(board.completions(stones) & empty) {
    for (Bits next = threats; (next = next << 1 & board.all).any();) above_threats |= next;
    const Bits own_rows = empty & (player == 0 ? board.odd_rows : ~board.odd_rows);
    const Bits by_threats = empty & (threats << 1 | threats >> 1);
    for (const int step : board.steps()) {
      const bool is_column = step == 1;  // where a threat is met at once
      any |= board.completions(stones | empty, step) & empty;
      if (!is_column) in_own_rows |= board.completions(stones | own_rows, step) & own_rows;
      for_each_distance(stones, step, [&](const Bits& cells, int distance) {
        const Bits threatening = cells & empty & shifted(empty, distance);
        make_two_threats |= make_threat & threatening;
        make_threat |= threatening;
        if (is_column) return;
        make_threat_in_own_rows |= threatening & shifted(own_rows, distance);
        make_threat_in_other_rows |= threatening & ~shifted(own_rows, distance);
        make_stacked_threat |= threatening & shifted(by_threats, distance);
      });
    }
  }

  Bits threats, above_threats;
  Bits any, in_own_rows;
  Bits make_threat, make_two_threats, make_stacked_threat;
  Bits make_threat_in_own_rows, make_threat_in_other_rows;
};

template <class Bits>
[[gnu::flatten]] void add_features(const Geometry<Bits>& board, const std::array<Bits, 2>& stones,
                                   Player viewer, FeatureWriter& features) {
  const Bits empty = board.all ^ stones[0] ^ stones[1];
  Bits quiet = empty;
  for (const Player player : {viewer, 1 - viewer}) {
    const OpenLines lines(board, stones[player], empty, player);
    for (const Bits& cells :
         board.as_planes({lines.any, lines.in_own_rows, lines.make_threat, lines.make_two_threats,
                          lines.make_threat_in_own_rows, lines.make_threat_in_other_rows,
                          lines.make_stacked_threat, lines.above_threats})) {
      features.add(cells);
    }
    quiet &= ~(lines.threats >> 1 | lines.threats | lines.above_threats);
  }
  features.add_number(quiet.count() % 2);
  features.add_number(empty.count(), board.grid.cells());
}

}  // namespace polygames::connect4
