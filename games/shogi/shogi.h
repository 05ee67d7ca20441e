#pragma once

#include <string>
#include <string_view>

#include "games/core/state.h"
#include "games/shogi/encoding.h"
#include "games/shogi/features.h"
#include "games/shogi/history.h"
#include "games/shogi/notation.h"

namespace polygames::shogi {

// A game of shogi on 5x5. A player with no legal move loses, in check or not. The fourth time that
// a position comes up ends the game.
class Shogi final : public CopyableState<Shogi> {
 public:
  enum class Repetition : uint8_t {
    kDraws,
    kFirstPlayerLoses,  // unless the second player gave check all the while
  };

  Shogi(const PieceSet& set, Repetition repetition, std::string_view sfen)
      : diagram_(read_sfen(set, sfen)), repetition_(repetition) {
    arrive();
  }

  const Diagram& diagram() const { return diagram_; }

  Player mover() const override { return over_ ? kNobody : diagram_.turn(); }
  void add_actions(Actions& actions) const override { diagram_.add_moves(actions); }
  void add_threats(Actions& actions) const override { diagram_.add_checks(actions); }

  void play(Action action) override {
    diagram_.play(Move::of(action));
    arrive();
  }

  Returns result() const override {
    if (repeats_ == 0) return win_for(1 - diagram_.turn());
    if (repetition_ == Repetition::kDraws) return win_for(kNobody);
    const auto always_checked = [&](Player player) {
      return history_.always_in_check(player == diagram_.turn());
    };
    return win_for(always_checked(0) && !always_checked(1) ? 0 : 1);
  }

  bool is_repetition() const override { return repeats_ > 0; }
  uint64_t hash() const override { return hash_of(diagram_.key(), repeats_); }

  std::string action_name(Action action) const override {
    return move_name(diagram_, Move::of(action));
  }

  Action parse_action(std::string_view name) const override {
    return State::parse_action(standard_name(diagram_.set(), name));
  }

  Board board() const override {
    Board board = board_of(diagram_);
    if (diagram_.in_check()) board.notes.emplace_back("check");
    board.ending = repeats_ > 0          ? "by repetition"
                   : diagram_.in_check() ? "by checkmate"
                                         : "as no move is left";
    return board;
  }

  void load(std::string_view text) override {
    diagram_ = read_sfen(diagram_.set(), text);
    history_ = {};
    arrive();
  }

  void encode(Player viewer, Planes& planes) const {
    shogi::encode(diagram_, repeats_, viewer, planes);
  }
  int logit(Action action) const { return shogi::logit(diagram_, Move::of(action)); }

  // Only for Minishogi's pieces.
  static constexpr FeatureInfo kFeatures = kMinishogiFeatures;
  void add_features(Player viewer, FeatureWriter& features) const {
    add_minishogi_features(diagram_, viewer, features);
  }

 private:
  static constexpr int kMostRepeats = 3;

  void arrive() {
    repeats_ = history_.add(diagram_);
    over_ = repeats_ == kMostRepeats || !diagram_.can_move();
  }

  Diagram diagram_;
  Repetition repetition_;
  bool over_ = false;
  int repeats_ = 0;
  History history_;
};

}  // namespace polygames::shogi
