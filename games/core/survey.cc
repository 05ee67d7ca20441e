#include "games/core/survey.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace polygames {
namespace {

constexpr int kGames = 32;
// Rules in Python list about as many moves in a second, or play as many.
constexpr double kMostChoicesInPython = 1e6;
constexpr int kMostPliesInPython = 4000;

}  // namespace

Survey survey(const Game& game, double seconds) {
  const auto began = std::chrono::steady_clock::now();
  const std::unique_ptr<State> state = game.start().clone();
  Rng rng(0);
  Actions actions;
  double decisions = 0;
  double choices = 0;
  bool has_chance = false;
  int plies = 0;
  double sum = 0;
  double squares = 0;
  const auto is_affordable = [&] {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began;
    const bool is_small = choices < kMostChoicesInPython && plies < kMostPliesInPython;
    // Callers take a game with no choice for one with nothing to learn.
    return (is_small || !game.info().in_python) &&
           (spent.count() < seconds || choices == decisions);
  };
  int played = 0;
  for (; played < kGames && is_affordable(); ++played) {
    for (state->assign(game.start()); !state->is_over() && is_affordable(); ++plies) {
      const bool decided = state->player() != kChance;
      state->apply(random_action(*state, rng, actions));
      has_chance |= !decided;
      if (!decided) continue;
      ++decisions;
      choices += static_cast<double>(actions.size());
    }
    for (const float value : state->returns()) {
      sum += value;
      squares += value * value;
    }
  }
  const double count = std::max(played, 1) * game.info().players;
  const double variance = squares / count - sum * sum / count / count;
  return {decisions / std::max(played, 1), choices / std::max(decisions, 1.0), has_chance,
          variance > 1e-9 ? std::sqrt(variance) : 1};
}

}  // namespace polygames
