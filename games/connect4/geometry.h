#pragma once

#include <array>

#include "games/core/bitboard.h"
#include "games/core/grid.h"

namespace polygames::connect4 {

// Bits run up each column, with an empty one on top so that no line wraps into the next column.
template <class Bits>
struct Geometry {
  explicit Geometry(Grid size) : grid(size) {
    for (int cell = 0; cell < grid.cells(); ++cell) {
      all.set(bit(grid.column(cell), grid.row(cell)));
      if (grid.row(cell) % 2 == 0) odd_rows.set(bit(grid.column(cell), grid.row(cell)));
    }
  }

  int bit(int column, int row) const { return column * (grid.height + 1) + row; }
  int column_of(int bit) const { return bit / (grid.height + 1); }
  int cell_of(int bit) const { return grid.cell(column_of(bit), bit % (grid.height + 1)); }
  // Up a column first.
  std::array<int, 4> steps() const { return {1, grid.height, grid.height + 1, grid.height + 2}; }

  bool has_four(const Bits& stones) const {
    Bits fours;
    for (const int step : steps()) {
      const Bits pairs = stones & stones >> step;
      fours |= pairs & pairs >> 2 * step;
    }
    return fours.any();
  }

  // The cells in a line of four with three of `stones`.
  Bits completions(const Bits& stones) const {
    Bits cells;
    for (const int step : steps()) cells |= completions(stones, step);
    return cells;
  }
  static Bits completions(const Bits& stones, int step) {
    const Bits two_before = stones << step & stones << 2 * step;
    const Bits two_after = stones >> step & stones >> 2 * step;
    return (two_before & (stones << 3 * step | stones >> step)) |
           (two_after & (stones >> 3 * step | stones << step));
  }

  Grid grid;
  Bits all;
  Bits odd_rows;  // counted from 1
};

}  // namespace polygames::connect4
