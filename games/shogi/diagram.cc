#include "games/shogi/diagram.h"

#include <algorithm>

#include "games/core/hash.h"

namespace polygames::shogi {
namespace {

uint64_t key_of(Player player, int face, int cell) {
  return mix(kGoldenGamma + (player | face << 1 | cell << 5));
}

}  // namespace

void Diagram::add(Player player, int face, int cell) {
  key_ += key_of(player, face, cell);
  if (cell == kHand) {
    ++hands_[player][face];
    return;
  }
  pieces_[player].set(cell);
  faces_[cell] = face;
  if (face == set_->king()) kings_[player] = cell;
}

void Diagram::remove(Player player, int face, int cell) {
  key_ -= key_of(player, face, cell);
  if (cell == kHand) {
    --hands_[player][face];
  } else {
    pieces_[player].reset(cell);
  }
}

void Diagram::give_turn_to(Player player) {
  turn_ = player;
  pinned_ = {};
  remedies_ = kAllCells;
  const int king = kings_[player];
  pieces_[1 - player].for_each([&](int from) {
    if (!set_->reach[1 - player][faces_[from]][from].cells.test(king)) return;
    const Cells between = kPaths[king][from].between;
    const Cells shields = between & ~empty();
    if (!shields.any()) remedies_ &= between | Cells::of(from);
    if (shields.count() == 1) pinned_ |= shields;
  });
}

void Diagram::play(Move move) {
  const Player opponent = 1 - turn_;
  remove(turn_, move.from == kHand ? set_->kind_of(move.face) : faces_[move.from], move.from);
  if (pieces_[opponent].test(move.to)) {
    remove(opponent, faces_[move.to], move.to);
    add(turn_, set_->kind_of(faces_[move.to]), kHand);
  }
  add(turn_, move.face, move.to);
  give_turn_to(opponent);
}

Cells Diagram::attacks(Player player, int face, int from, Cells occupied) const {
  const PieceSet::Reach& reach = set_->reach[player][face][from];
  Cells cells = reach.cells;
  (reach.slid & occupied).for_each([&](int blocker) { cells &= ~kPaths[from][blocker].beyond; });
  return cells;
}

Cells Diagram::targets(int from) const {
  const Cells cells = attacks(turn_, from) & ~pieces_[turn_] & remedies_;
  if (!pinned_.test(from)) return cells;
  const Path& pin = kPaths[kings_[turn_]][from];
  return cells & (pin.between | pin.beyond);
}

Cells Diagram::king_targets() const {
  const int king = kings_[turn_];
  const Cells others = ~empty() ^ Cells::of(king);  // a slide goes on through the cell it leaves
  Cells cells = attacks(turn_, king) & ~pieces_[turn_];
  pieces_[1 - turn_].for_each(
      [&](int from) { cells &= ~attacks(1 - turn_, faces_[from], from, others); });
  return cells;
}

Cells Diagram::drop_targets(int kind) const {
  if (hands_[turn_][kind] == 0) return {};
  Cells cells = empty() & remedies_;
  if (kind != PieceSet::kPawn || !set_->promotes()) return cells;

  cells &= ~far_row(turn_);
  pieces_[turn_].for_each([&](int cell) {
    if (faces_[cell] == PieceSet::kPawn) cells &= ~column_cells(kGrid.column(cell));
  });
  const Cells before_king = set_->reach[1 - turn_][PieceSet::kPawn][kings_[1 - turn_]].cells;
  (cells & before_king).for_each([&](int cell) {
    if (pawn_drop_mates(cell)) cells.reset(cell);
  });
  return cells;
}

// No drop answers a pawn's check, so this goes only one move deep.
bool Diagram::pawn_drop_mates(int cell) const {
  Diagram after = *this;
  after.play({kHand, cell, PieceSet::kPawn});
  return !after.can_move();
}

// Asked after every move, so it tries the cheapest kinds of move first.
bool Diagram::can_move(Cells goals) const {
  for (Cells left = pieces_[turn_] ^ Cells::of(kings_[turn_]); left.any();) {
    const int from = left.nth(0);
    if ((targets(from) & goals).any()) return true;
    left.reset(from);
  }
  for (int kind = set_->kinds - 1; kind >= 0; --kind) {
    if ((drop_targets(kind) & goals).any()) return true;
  }
  return (king_targets() & goals).any();
}

bool Diagram::may_promote(int from, int to) const {
  const int face = faces_[from];
  return set_->promotes() && (far_row(turn_).test(from) || far_row(turn_).test(to)) &&
         face != PieceSet::kPawn && set_->faces[face].reverse > face;
}

void Diagram::add_board_move(Actions& actions, int from, int to) const {
  const int face = faces_[from];
  const bool must_turn = !set_->promotes() || (face == PieceSet::kPawn && far_row(turn_).test(to));
  if (must_turn || may_promote(from, to)) {
    actions.push_back(Move{from, to, set_->faces[face].reverse}.action());
  }
  if (!must_turn) actions.push_back(Move{from, to, face}.action());
}

void Diagram::add_drops(Actions& actions, int kind, Cells goals) const {
  (drop_targets(kind) & goals).for_each([&](int to) {
    actions.push_back(Move{kHand, to, kind}.action());
    if (!set_->promotes()) actions.push_back(Move{kHand, to, set_->faces[kind].reverse}.action());
  });
}

void Diagram::add_moves(Actions& actions, Cells goals) const {
  pieces_[turn_].for_each([&](int from) {
    const Cells cells = from == kings_[turn_] ? king_targets() : targets(from);
    (cells & goals).for_each([&](int to) { add_board_move(actions, from, to); });
  });
  for (int kind = 0; kind < set_->kinds; ++kind) add_drops(actions, kind, goals);
}

void Diagram::add_checks(Actions& actions) const {
  const auto before = std::ssize(actions);
  (pieces_[turn_] ^ Cells::of(kings_[turn_])).for_each([&](int from) {
    const int face = faces_[from];
    const Cells goals = checking_cells(face) | checking_cells(set_->faces[face].reverse);
    if (!(set_->reach[turn_][face][from].cells & goals).any()) return;
    (targets(from) & goals).for_each([&](int to) { add_board_move(actions, from, to); });
  });
  for (int kind = 0; kind < set_->kinds; ++kind) {
    if (hands_[turn_][kind] == 0) continue;
    Cells goals = checking_cells(kind);
    if (!set_->promotes()) goals |= checking_cells(set_->faces[kind].reverse);
    if ((goals & empty()).any()) add_drops(actions, kind, goals);
  }
  const auto is_quiet = [&](Action action) { return !gives_check(Move::of(action)); };
  actions.erase(std::remove_if(actions.begin() + before, actions.end(), is_quiet), actions.end());
}

}  // namespace polygames::shogi
