#pragma once

#include <array>

#include "games/core/bitboard.h"
#include "games/core/grid.h"

namespace polygames::othello {

template <class Cells>
struct Geometry {
  explicit Geometry(int size)
      : grid{size, size},
        all(Cells::where(grid.cells(), [](int) { return true; })),
        inner_columns(Cells::where(grid.cells(), [&](int cell) {
          return grid.column(cell) > 0 && grid.column(cell) < size - 1;
        })) {}

  Cells moves(const Cells& own, const Cells& other) const {
    Cells ends;
    for_each_line(own, other, [&](const Cells&, const Cells& end) { ends |= end; });
    return ends & (all ^ own ^ other);
  }

  Cells flips(const Cells& own, const Cells& other, int cell) const {
    Cells flipped;
    for_each_line(Cells::of(cell), other, [&](const Cells& line, const Cells& end) {
      if ((end & own).any()) flipped |= line;
    });
    return flipped;
  }

  // The cells one step on and one step back along each of the four axes.
  std::array<std::array<Cells, 2>, 4> neighbours(const Cells& cells) const {
    const int width = grid.width;
    const Cells left = (cells & (inner_columns | inner_columns << 1)) >> 1;
    const Cells right = (cells & (inner_columns | inner_columns >> 1)) << 1;
    return {{{left, right},
             {cells << width & all, cells >> width},
             {left << width & all, right >> width},
             {right << width & all, left >> width}}};
  }

  // In each of the eight directions, visits the runs of `discs` that start next to `origins`, and
  // the cells one step on.
  template <class Visit>
  [[gnu::flatten]] void for_each_line(const Cells& origins, const Cells& discs, Visit visit) const {
    const int longest = (Cells::kBits == 64 ? 8 : grid.width) - 2;  // a constant unrolls the loop
    const auto follow = [&](const Cells& through, auto advance) {
      const Cells pairs = through & advance(through, 1);
      Cells line = advance(origins, 1) & through;
      line |= advance(line, 1) & through;
      for (int length = 2; length < longest; length += 2) line |= advance(line, 2) & pairs;
      visit(line, advance(line, 1));
    };
    // A run that moves sideways cannot hold a disc of the outer columns, so none wraps around.
    const auto along = [&](int step, const Cells& through) {
      follow(through, [step](const Cells& cells, int steps) { return cells << steps * step; });
      follow(through, [step](const Cells& cells, int steps) { return cells >> steps * step; });
    };
    along(1, discs & inner_columns);
    along(grid.width - 1, discs & inner_columns);
    along(grid.width, discs);
    along(grid.width + 1, discs & inner_columns);
  }

  Grid grid;
  Cells all;
  Cells inner_columns;
};

}  // namespace polygames::othello
