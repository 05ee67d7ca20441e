#include "games/shogi/features.h"

#include <algorithm>

namespace polygames::shogi {
namespace {

constexpr const PieceSet& kSet = kMinishogiPieces;
constexpr int kBishop = 3;
constexpr int kRook = 4;
// In pawns, by face: roughly the usual values in shogi.
constexpr std::array kValues{1, 4, 5, 6, 8, 20, 5, 5, 9, 11};
constexpr int kKingValue = kValues[kSet.king()];
constexpr int kMostMatePlies = 3;

// One side's attacks on each cell.
struct Attacks {
  Attacks(const Diagram& diagram, Player player) {
    cheapest.fill(kKingValue);
    diagram.pieces(player).for_each([&](int from) {
      diagram.attacks(player, from).for_each([&](int to) {
        ++count[to];
        cheapest[to] = std::min(cheapest[to], kValues[diagram.face_at(from)]);
      });
    });
  }

  bool by_king_alone(int cell) const { return count[cell] == 1 && cheapest[cell] == kKingValue; }

  ByCell<int> count{};
  ByCell<int> cheapest;  // attacker's value
};

// Whether the side to move can mate by checks. A state's encoder may not allocate, so the lists of
// moves are kept.
bool can_mate(const Diagram& diagram, int plies) {
  thread_local std::array<Actions, kMostMatePlies + 1> lists;
  const auto after = [](Diagram next, Action action) {
    next.play(Move::of(action));
    return next;
  };
  Actions& checks = lists[plies];
  checks.clear();
  diagram.add_checks(checks);
  return std::ranges::any_of(checks, [&](Action check) {
    const Diagram checked = after(diagram, check);
    if (plies == 1) return !checked.can_move();
    Actions& replies = lists[plies - 1];
    replies.clear();
    checked.add_moves(replies);
    return std::ranges::all_of(
        replies, [&](Action reply) { return can_mate(after(checked, reply), plies - 2); });
  });
}

// What a side could do if it were to move.
class Prospects {
 public:
  Prospects(const Diagram& diagram, Player player, const Attacks& own, const Attacks& other)
      : diagram_(diagram), player_(player), own_(own), other_(other) {
    diagram_.give_turn_to(player);
    if (player != diagram.turn() && diagram.in_check()) return;  // it would take the king
    thread_local Actions moves;
    moves.clear();
    diagram_.add_moves(moves);
    for (const Action action : moves) note(Move::of(action));
  }

  void write(Player viewer, FeatureWriter& features) const {
    const int king = diagram_.king(1 - player_);
    const auto where = [](auto predicate) { return Cells::where(kCells, predicate); };
    for (const Cells cells : {where([&](int cell) { return hangs(cell); }),
                              where([&](int cell) { return controls(cell, 0); }),
                              where([&](int cell) { return is_safe(cell, 1); }), drop_checks_,
                              move_checks_, attacking_drops_, gaining_moves_, sound_moves_,
                              diagram_.checking_cells(kBishop), diagram_.checking_cells(kRook)}) {
      features.add(cells, [&](int cell) { return seen_by(viewer, cell); });
    }
    int king_attacks = 0;
    diagram_.attacks(1 - player_, king).for_each([&](int to) { king_attacks += own_.count[to]; });
    features.add_number(diagram_.king_targets().count(), 4);
    features.add_number(king_attacks, 4);
    features.add_number(best_gain_, 12);
  }

  bool has_mate() const {
    return (drop_checks_ | move_checks_).any() && can_mate(diagram_, kMostMatePlies);
  }

 private:
  void note(Move move) {
    if (diagram_.gives_check(move)) (move.from == kHand ? drop_checks_ : move_checks_).set(move.to);
    if (move.from == kHand) {
      if (is_safe(move.to, 0) && attacks_a_piece(move)) attacking_drops_.set(move.to);
      return;
    }
    const int gain = exchange_value(move);
    if (gain > 0) gaining_moves_.set(move.to);
    if (gain >= 0) sound_moves_.set(move.to);
    best_gain_ = std::max(best_gain_, gain);
  }

  int value_at(int cell) const { return kValues[diagram_.face_at(cell)]; }

  bool hangs(int cell) const {
    if (!diagram_.pieces(player_).test(cell) || other_.count[cell] == 0) return false;
    return own_.count[cell] == 0 || other_.cheapest[cell] < value_at(cell);
  }
  // `spent` attackers do not count: a piece that moves to a cell no longer defends it.
  bool controls(int cell, int spent) const {
    const int count = own_.count[cell] - spent;
    return count > other_.count[cell] || (count > 0 && other_.by_king_alone(cell));
  }
  bool is_safe(int cell, int spent) const {
    return other_.count[cell] == 0 || controls(cell, spent);
  }

  bool attacks_a_piece(Move drop) const {
    bool found = false;
    (diagram_.attacks(player_, drop.face, drop.to) & diagram_.pieces(1 - player_))
        .for_each([&](int cell) {
          found |= other_.count[cell] == 0 || value_at(cell) > kValues[drop.face];
        });
    return found;
  }

  // The material won by a capture, a recapture and its answer. A piece that is taken changes sides,
  // and so counts twice.
  int exchange_value(Move move) const {
    const int to = move.to;
    const int risked = value_at(move.from);
    const int taken = diagram_.pieces(1 - player_).test(to) ? value_at(to) : 0;
    const int gain = 2 * taken + kValues[move.face] - risked;
    const bool defended = own_.count[to] > 1;
    if (other_.count[to] == 0 || (defended && other_.by_king_alone(to))) return gain;
    return gain - 2 * (defended ? std::max(0, risked - other_.cheapest[to]) : risked);
  }

  Diagram diagram_;
  Player player_;
  const Attacks& own_;
  const Attacks& other_;
  Cells drop_checks_, move_checks_, attacking_drops_, gaining_moves_, sound_moves_;  // by target
  int best_gain_ = 0;
};

int material(const Diagram& diagram, Player player) {
  int total = 0;
  diagram.pieces(player).for_each([&](int cell) { total += kValues[diagram.face_at(cell)]; });
  for (int kind = 0; kind < kSet.kinds; ++kind) {
    total += kValues[kind] * diagram.in_hand(player, kind);
  }
  return total;
}

}  // namespace

void add_minishogi_features(const Diagram& diagram, Player viewer, FeatureWriter& features) {
  const Player opponent = 1 - viewer;
  const Attacks own(diagram, viewer);
  const Attacks other(diagram, opponent);
  Prospects(diagram, viewer, own, other).write(viewer, features);
  const Prospects threats(diagram, opponent, other, own);
  threats.write(viewer, features);
  features.add_number(material(diagram, viewer) - material(diagram, opponent), 16);
  features.add_number(threats.has_mate() ? 1 : 0);
}

}  // namespace polygames::shogi
