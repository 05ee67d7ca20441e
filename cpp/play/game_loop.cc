#include "cpp/play/game_loop.h"

#include <algorithm>

namespace polygames {

bool GameLoop::advance(Batcher& batcher) {
  while (!game_.state().is_over() && !concession_) {
    const Player mover = game_.state().player();
    if (mover == kChance) {
      apply(game_.state().draw_outcome(chance_, scratch_));
      continue;
    }
    const std::optional<Decision> decision = seats_[mover]->decide(game_, batcher);
    if (!decision) return true;
    if (const Action* action = std::get_if<Action>(&*decision)) {
      apply(*action);
    } else {
      concession_ = std::get<Concession>(*decision);
    }
  }
  return false;
}

void GameLoop::apply(Action action) {
  game_.apply(action);
  for (auto seat = seats_.begin(); seat != seats_.end(); ++seat) {
    if (std::find(seats_.begin(), seat, *seat) == seat) (*seat)->observe(action);
  }
}

Outcome GameLoop::outcome() const {
  const int players = game_.game().info().players;
  if (!concession_) {
    const Returns returns = game_.state().returns();
    return {game_.moves(), {returns.begin(), returns.begin() + players}, std::nullopt, ""};
  }
  const Player loser = game_.state().player();
  std::vector<float> returns(players, 1.0f / static_cast<float>(std::max(players - 1, 1)));
  returns[loser] = -1;
  return {game_.moves(), returns, concession_->is_forfeit ? std::optional(loser) : std::nullopt,
          concession_->reason};
}

}  // namespace polygames
