#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "games/core/memory.h"
#include "games/core/state.h"

namespace polygames {

// A state with the few that came before it, and what each seat remembers, for encoders.
class Position {
 public:
  // Until `history` actions have been applied, the past is filled with `start`.
  Position(const State& start, int history) {
    states_.reserve(history + 1);
    for (int i = 0; i <= history; ++i) states_.push_back(start.clone());
    start.show_to(memory_);
  }

  const State& state() const { return *states_.front(); }
  const State& before(int plies) const { return *states_[plies]; }
  const Memory& memory() const { return memory_; }

  void apply(Action action) {
    if (states_.size() > 1) {
      states_.back()->assign(state());
      std::rotate(states_.begin(), states_.end() - 1, states_.end());
    }
    states_.front()->apply(action);
    state().show_to(memory_);
  }

  // As State::apply_chance. With history it goes ply by ply, so that the past is as `apply` has it.
  void apply_chance(const ChooseOutcome& choose, Actions& taken) {
    if (state().player() != kChance) return;
    if (states_.size() == 1) {
      states_.front()->apply_chance(choose, taken);
      return state().show_to(memory_);
    }
    const size_t before = taken.size();
    state().clone()->apply_chance(choose, taken);
    for (const Action outcome : std::span(taken).subspan(before)) apply(outcome);
  }

  // `other` is of the same game, with at least as much history.
  void assign(const Position& other) {
    for (size_t i = 0; i < states_.size(); ++i) states_[i]->assign(*other.states_[i]);
    memory_ = other.memory_;
  }

  // Uses the position up: it must be assigned before it is read again.
  Returns playout(Rng& rng, Actions& scratch) { return states_.front()->playout(rng, scratch); }

 private:
  std::vector<std::unique_ptr<State>> states_;  // newest first
  Memory memory_;
};

}  // namespace polygames
