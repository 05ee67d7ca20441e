#pragma once

#include <array>
#include <cstdint>

#include "games/shogi/pieces.h"

namespace polygames::shogi {

// Where a dropped piece comes from, in place of a cell.
inline constexpr int kHand = kCells;

struct Move {
  int from;
  int to;
  int face;  // that the piece shows afterwards

  static Move of(Action action) { return {action & 31, action >> 5 & 31, action >> 10}; }
  Action action() const { return from | to << 5 | face << 10; }
};

// The board, the hands and the side to move: a position without its past. It knows how pieces move.
class Diagram {
 public:
  explicit Diagram(const PieceSet& set) : set_(&set) {}

  // To set one up, add the pieces, with a king for each side, then give the turn.
  void add(Player player, int face, int cell);  // `cell` may be kHand
  void give_turn_to(Player player);

  const PieceSet& set() const { return *set_; }
  Player turn() const { return turn_; }
  Cells pieces(Player player) const { return pieces_[player]; }
  Cells empty() const { return kAllCells ^ pieces_[0] ^ pieces_[1]; }
  int face_at(int cell) const { return faces_[cell]; }
  int in_hand(Player player, int kind) const { return hands_[player][kind]; }
  uint64_t key() const { return key_ + turn_; }
  int king(Player player) const { return kings_[player]; }
  Cells attacks(Player player, int from) const { return attacks(player, faces_[from], from); }
  // Of such a piece, if it stood there.
  Cells attacks(Player player, int face, int from) const {
    return attacks(player, face, from, ~empty());
  }

  // The rest concerns the side to move.
  bool in_check() const { return remedies_ != kAllCells; }
  // Whether it has a legal move that ends on one of `goals`.
  bool can_move(Cells goals = kAllCells) const;
  void add_moves(Actions& actions, Cells goals = kAllCells) const;
  Cells king_targets() const;
  // Those from which such a piece would attack the other king.
  Cells checking_cells(int face) const { return attacks(1 - turn_, face, kings_[1 - turn_]); }
  // A discovered check does not count.
  bool gives_check(Move move) const { return checking_cells(move.face).test(move.to); }
  void add_checks(Actions& actions) const;
  // Whether the piece has a choice between promoting and staying as it is.
  bool may_promote(int from, int to) const;
  void play(Move move);

 private:
  void remove(Player player, int face, int cell);
  Cells attacks(Player player, int face, int from, Cells occupied) const;
  Cells targets(int from) const;  // of any piece but the king
  Cells drop_targets(int kind) const;
  bool pawn_drop_mates(int cell) const;
  void add_board_move(Actions& actions, int from, int to) const;
  void add_drops(Actions& actions, int kind, Cells goals) const;

  const PieceSet* set_;
  uint64_t key_ = 0;  // a sum over the pieces, so that two alike in a hand do not cancel
  std::array<Cells, 2> pieces_{};
  Cells pinned_;
  Cells remedies_;           // where a piece other than the king may go: all cells, unless in check
  ByCell<uint8_t> faces_{};  // stale on empty cells
  std::array<std::array<uint8_t, PieceSet::kMostKinds>, 2> hands_{};
  std::array<uint8_t, 2> kings_{};
  uint8_t turn_ = 0;
};

}  // namespace polygames::shogi
