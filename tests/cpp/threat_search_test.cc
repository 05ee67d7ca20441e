#include "cpp/search/threat_search.h"

#include <algorithm>

#include "games/core/registry.h"
#include "tests/cpp/check.h"

namespace polygames {
namespace {

constexpr int kMostCheckedPlies = 5;

// By trying every move of both sides.
bool wins_within(const State& state, Action action, Player winner, int plies) {
  const std::unique_ptr<State> next = state.clone();
  next->apply(action);
  if (next->is_over() || plies == 1) return next->returns()[winner] == 1;
  Actions actions;
  next->legal_actions(actions);
  const auto wins = [&](Action own) { return wins_within(*next, own, winner, plies - 1); };
  return next->player() == winner ? std::ranges::any_of(actions, wins)
                                  : std::ranges::all_of(actions, wins);
}

TEST(a_win_by_threats_holds_against_every_defence) {
  for (const char* name : {"Connect4", "Connect4_9_7", "Minishogi", "KyotoShogi"}) {
    const auto game = load_game(name);
    ThreatSearch search(game->start());
    Rng rng(1);
    Actions scratch;
    int longest_wins = 0;
    for (int played = 0; played < 30; ++played) {
      for (const auto state = game->start().clone(); !state->is_over();) {
        const auto win = search.find(*state, 200);
        if (win && win->plies <= kMostCheckedPlies) {
          CHECK(wins_within(*state, win->first_move, state->player(), win->plies));
          longest_wins += win->plies == kMostCheckedPlies ? 1 : 0;
        }
        state->apply(random_action(*state, rng, scratch));
      }
    }
    CHECK(longest_wins > 0);
  }
}

}  // namespace
}  // namespace polygames
