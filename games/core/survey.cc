#include "games/core/survey.h"

#include <algorithm>

namespace polygames {
namespace {

// Rules in Python list about as many moves in a second.
constexpr double kMostChoicesInPython = 1e6;

}  // namespace

Survey survey(const Game& game, int games) {
  const std::unique_ptr<State> state = game.start().clone();
  Rng rng(0);
  Actions actions;
  double decisions = 0;
  double choices = 0;
  bool has_chance = false;
  const auto is_affordable = [&] {
    return !game.info().in_python || choices < kMostChoicesInPython;
  };
  int played = 0;
  for (; played < games && is_affordable(); ++played) {
    for (state->assign(game.start()); !state->is_over() && is_affordable();) {
      const bool decided = state->player() != kChance;
      state->apply(random_action(*state, rng, actions));
      has_chance |= !decided;
      if (!decided) continue;
      ++decisions;
      choices += static_cast<double>(actions.size());
    }
  }
  return {decisions / std::max(played, 1), choices / std::max(decisions, 1.0), has_chance};
}

}  // namespace polygames
