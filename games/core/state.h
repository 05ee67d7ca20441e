#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "games/core/board.h"
#include "games/core/planes.h"
#include "games/core/random.h"

namespace polygames {

// A move or a chance outcome, numbered as the game likes.
using Action = int32_t;
using Actions = std::vector<Action>;

// A seat, from 0 for the first to move, or one of the two values below.
using Player = int;
inline constexpr Player kChance = -1;
inline constexpr Player kNobody = -2;  // the game is over
inline constexpr int kMaxPlayers = 6;

// What each seat gets, from -1 (the worst) to 1 (the best).
using Returns = std::array<float, kMaxPlayers>;

// The returns of a two-player game; a draw if `winner` is kNobody.
constexpr Returns win_for(Player winner) {
  if (winner == kNobody) return {};
  return winner == 0 ? Returns{1, -1} : Returns{-1, 1};
}

// A move, an outcome or a card, by a number that is the same in every position of one process.
using Key = uint64_t;
using Keys = std::vector<Key>;
// Gives the place of one of chance's outcomes, from their keys and odds.
using ChooseOutcome = std::function<int(std::span<const Key>, std::span<const double>)>;

class Memory;

// A game in progress. A game's class derives from CopyableState, below.
//
// A state holds no generator, so a search cannot see the dice to come. Nor does it hold a fact that
// a player cannot see, unless its game says that it `hides_information`.
// Only the methods that deal in text or drawings may allocate.
class State {
 public:
  virtual ~State() = default;

  // What a game defines.

  // Who acts next. A player may move several times running.
  virtual Player mover() const = 0;
  // Appends the legal moves or, at a chance node, the possible outcomes. Not called once over.
  virtual void add_actions(Actions& actions) const = 0;
  virtual void play(Action action) = 0;
  // Called only when mover() is kNobody, or it is_repetition().
  virtual Returns result() const = 0;
  // Equal for equal positions, and different wherever the planes or the mover differ.
  virtual uint64_t hash() const = 0;
  // The name of a legal action: no spaces or commas, and unique.
  virtual std::string action_name(Action action) const = 0;
  virtual Board board() const = 0;

  // What a game may define.

  // The probability of a listed chance outcome. By default all are equally likely.
  virtual double probability(Action outcome, const Actions& outcomes) const;
  // Where listing outcomes is too costly, add_actions lists none and the game overrides this and
  // parse_action.
  virtual Action draw_outcome(Rng& rng, Actions& scratch) const;
  // For a search's first visit to a chance node: the place among the listed outcomes of one that is
  // drawn by its odds, and is then quick to play. By default -1, and the search draws.
  virtual int foresee(Rng& /*rng*/) const { return -1; }
  // The legal action of this very name, or else of it in any case. Throws UserError if there is
  // none.
  virtual Action parse_action(std::string_view name) const;
  // Turns the opening position into the one that `text` describes, or throws UserError.
  virtual void load(std::string_view text);
  // False only if this legal move is certain not to end the game by its rules. A search tries each
  // other move at every leaf, so a game whose moves are many or costly gains much by saying.
  virtual bool may_end_with(Action /*action*/) const { return true; }
  // Appends the legal moves that win at once or force a reply, as checks do. In play a search
  // follows them from every leaf in case they win by force. It may leave any of them out.
  virtual void add_threats(Actions& /*actions*/) const {}
  // Whether this position has come up before, in a game that ends if it does so often enough. Then
  // result() tells how that would end. Alpha-beta needs this of rules that remember positions.
  virtual bool is_repetition() const { return false; }
  // The returns after random moves to the end. It may leave the state in any condition.
  virtual Returns playout(Rng& rng, Actions& scratch) = 0;

  // What a game that hides information defines. A seat looks whenever a player is to move, and at
  // the end. What it then sees, who moves, and its own moves are all that it knows.

  // Into clear planes, of the shape GameInfo::view.
  virtual void look(Player /*viewer*/, Planes& /*planes*/) const {}
  virtual Board board_seen_by(Player /*viewer*/) const { return board(); }
  virtual Key key(Action action) const { return action; }
  // Shows itself to each seat's memory, if its networks read one.
  virtual void show_to(Memory& /*memory*/) const {}
  // Plays one outcome of chance or, where that is quicker, several, and appends them to `taken`.
  virtual void play_outcomes(const ChooseOutcome& choose, Actions& taken);

  // What the rest of the program calls. These add the ply limit to the game's own rules.

  Player player() const { return ply_ < ply_limit_ ? mover() : kNobody; }
  bool is_over() const { return player() == kNobody; }
  bool is_cut_off() const { return is_over() && mover() != kNobody; }
  void legal_actions(Actions& actions) const {
    actions.clear();
    if (!is_over()) add_actions(actions);
  }
  void apply(Action action) {
    play(action);
    ++ply_;
  }
  // Until a player is to move, or the game is over. It appends the outcomes to `taken`.
  void apply_chance(const ChooseOutcome& choose, Actions& taken);
  // All zero while the game goes on, and when the ply limit cut it off.
  Returns returns() const { return mover() == kNobody ? result() : Returns{}; }
  // Actions applied so far, chance outcomes included.
  int ply() const { return ply_; }
  bool is_last_ply() const { return plies_left() == 1; }

  virtual std::unique_ptr<State> clone() const = 0;
  // Becomes a copy of another state of the same game, without allocating.
  virtual void assign(const State& other) = 0;

 protected:
  State() = default;
  State(const State&) = default;
  State& operator=(const State&) = default;

  int plies_left() const { return ply_limit_ - ply_; }

 private:
  friend class Game;
  int ply_ = 0;
  int ply_limit_ = 0;
};

// Gives a copyable, final class its copying and a playout free of virtual calls.
template <class Rules>
class CopyableState : public State {
 public:
  std::unique_ptr<State> clone() const final { return std::make_unique<Rules>(self()); }
  void assign(const State& other) final { self() = static_cast<const Rules&>(other); }

  Returns playout(Rng& rng, Actions& scratch) override {
    Rules& rules = self();
    while (rules.mover() != kNobody && plies_left() > 0) {
      if (rules.mover() == kChance) {
        rules.apply(rules.draw_outcome(rng, scratch));
      } else {
        scratch.clear();
        rules.add_actions(scratch);
        rules.apply(rng.pick(scratch));
      }
    }
    return returns();
  }

 private:
  friend Rules;
  CopyableState() = default;

  Rules& self() { return static_cast<Rules&>(*this); }
  const Rules& self() const { return static_cast<const Rules&>(*this); }
};

// The generator must outlive it.
ChooseOutcome by_odds(Rng& rng);

// A chance outcome by its probability, or a move chosen uniformly.
Action random_action(const State& state, Rng& rng, Actions& scratch);

}  // namespace polygames
