#pragma once

#include <array>

#include "games/core/bitboard.h"
#include "games/core/cell_codes.h"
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

  // With their bits in the order of the grid's cells.
  std::array<Bits, kPlanesInCode> as_planes(const std::array<Bits, kPlanesInCode>& sets) const {
    std::array<CellCodes, Bits::kBits / 64> by_bit, by_cell{};
    for (size_t i = 0; i < by_bit.size(); ++i) {
      PlaneWords words;
      for (int p = 0; p < kPlanesInCode; ++p) words[p] = sets[p].words[i];
      by_bit[i] = codes_of(words);
    }
    for (int row = 0; row < grid.height; ++row) {
      for (int column = 0; column < grid.width; ++column) {
        const unsigned from = bit(column, row), to = grid.cell(column, row);
        by_cell[to / 64][to % 64] = by_bit[from / 64][from % 64];
      }
    }
    std::array<Bits, kPlanesInCode> planes;
    for (size_t i = 0; i < by_cell.size(); ++i) {
      const PlaneWords words = words_of(by_cell[i]);
      for (int p = 0; p < kPlanesInCode; ++p) planes[p].words[i] = words[p];
    }
    return planes;
  }

  Grid grid;
  Bits all;
  Bits odd_rows;  // counted from 1
};

}  // namespace polygames::connect4
