#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "games/core/state.h"

namespace polygames {

// Looks for a win by threats alone, such as a mate by checks, in a two-player zero-sum game. The
// attacker tries the moves of State::add_threats, and the defender every reply, so that what it
// finds is proven whatever the rules call a threat.
class ThreatSearch {
 public:
  struct Win {
    Action first_move;
    int plies;
  };

  explicit ThreatSearch(const State& start);

  // The mover's quickest such win, unless it would take more than `moves` moves to find.
  std::optional<Win> find(const State& state, int moves);

 private:
  struct Ply {
    std::unique_ptr<State> state;  // after the move being tried
    Actions actions;
  };

  std::optional<Action> attack(const State& state, int ply);
  bool wins(const State& state, Action action, int ply);

  std::vector<Ply> plies_;
  Player attacker_ = 0;
  int depth_ = 0;
  int moves_left_ = 0;
  bool reached_depth_ = false;
};

}  // namespace polygames
