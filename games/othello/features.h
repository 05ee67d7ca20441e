// Mobility is a side's number of moves, and a frontier disc is one next to an empty cell.
#pragma once

#include "games/core/features.h"
#include "games/othello/geometry.h"

namespace polygames::othello {

inline constexpr FeatureInfo kFeatures{
    13, 4,
    "More bit planes follow: stable discs, regions with an odd number of empty cells, discs that "
    "the viewer can flip, and its moves that offer a corner. Then, three times over with a "
    "looser limit, its moves that make few frontier discs, that add little to the opponent's "
    "mobility, and that add little more than to its own. More numbers follow: each side's "
    "mobility, the share of empty cells, and the lead in discs."};

template <class Cells>
class Features {
 public:
  Features(const Geometry<Cells>& board, const Cells& own, const Cells& other)
      : board_(board),
        own_(own),
        other_(other),
        empty_(board.all ^ own ^ other),
        moves_(board.moves(own, other)),
        other_mobility_(board.moves(other, own).count()) {
    const Cells sides = board.all & ~board.inner_columns;
    corners_ = sides & ~(sides << board.grid.width & sides >> board.grid.width);
    moves_.for_each([&](int cell) { try_move(cell); });
  }

  void write(FeatureWriter& features) const {
    for (const Cells& cells : {stable(), odd_regions(), flippable_, offer_corner_}) {
      features.add(cells);
    }
    for (int limit = 0; limit < kLimits; ++limit) {
      for (const Cells& cells : {quiet_[limit], restricting_[limit], mobile_[limit]}) {
        features.add(cells);
      }
    }
    features.add_number(moves_.count(), board_.grid.width);
    features.add_number(other_mobility_, board_.grid.width);
    features.add_number(empty_.count(), board_.grid.cells());
    features.add_number(own_.count() - other_.count(), board_.grid.cells() / 2);
  }

 private:
  static constexpr int kLimits = 3;

  void try_move(int cell) {
    const Cells flipped = board_.flips(own_, other_, cell);
    const Cells gained = flipped | Cells::of(cell);
    const Cells replies = board_.moves(other_ ^ flipped, own_ | gained);
    const int frontier = (gained & around(empty_ & ~gained)).count();
    const int given = replies.count() - other_mobility_;
    const int won = board_.moves(own_ | gained, other_ ^ flipped).count() - moves_.count();
    flippable_ |= flipped;
    if ((replies & corners_).any()) offer_corner_.set(cell);
    for (int limit = 0; limit < kLimits; ++limit) {
      if (frontier <= limit + 1) quiet_[limit].set(cell);
      if (given < limit) restricting_[limit].set(cell);
      if (given - won < 2 * limit) mobile_[limit].set(cell);
    }
  }

  // Discs that, along each axis, lie in a full line, at its end, or next to a stable one of theirs.
  Cells stable() const {
    std::array<Cells, 4> exposed;
    for (int axis = 0; axis < 4; ++axis) {
      const auto along = [&](const Cells& cells) { return board_.neighbours(cells)[axis]; };
      const Cells unfilled =
          flood(empty_, [&](const Cells& cells) { return along(cells)[0] | along(cells)[1]; });
      exposed[axis] = unfilled & along(board_.all)[0] & along(board_.all)[1];
    }
    const auto among = [&](const Cells& discs) {
      return flood({}, [&](const Cells& known) {
        Cells held = discs;
        for (int axis = 0; const auto& [on, back] : board_.neighbours(known)) {
          held &= ~exposed[axis++] | on | back;
        }
        return held;
      });
    };
    return among(own_) | among(other_);
  }

  Cells odd_regions() const {
    Cells odd;
    for (Cells left = empty_; left.any();) {
      const Cells region =
          flood(Cells::of(left.nth(0)), [&](const Cells& cells) { return around(cells) & left; });
      if (region.count() % 2 == 1) odd |= region;
      left ^= region;
    }
    return odd;
  }

  Cells around(const Cells& cells) const {
    Cells all;
    for (const auto& [on, back] : board_.neighbours(cells)) all |= on | back;
    return all;
  }

  // Adds what `spread` gives, until that is nothing new.
  template <class Spread>
  static Cells flood(Cells cells, Spread spread) {
    for (Cells before = ~cells; before != cells;) {
      before = cells;
      cells |= spread(before);
    }
    return cells;
  }

  const Geometry<Cells>& board_;
  Cells own_, other_, empty_, corners_, moves_;
  int other_mobility_;
  Cells flippable_, offer_corner_;
  std::array<Cells, kLimits> quiet_{}, restricting_{}, mobile_{};
};

}  // namespace polygames::othello
