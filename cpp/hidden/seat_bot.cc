#include "cpp/hidden/seat_bot.h"

#include <cmath>

#include "cpp/hidden/information_set_mcts.h"
#include "cpp/hidden/mirror_search.h"

namespace polygames {

std::optional<Decision> SeatBot::decide(const Playthrough& game, Batcher& batcher) {
  if (!witness_) {
    const SeatView& view =
        witness_.emplace(game.game(), game.state().player(), model_.encoder()).view();
    if (model_.encoder() != nullptr) {
      search_ = std::make_unique<MirrorSearch>(view, model_, rng_.next());
    } else {
      search_ = std::make_unique<InformationSetMcts>(view, rng_.next());
    }
  }
  if (!searching_) {
    witness_->follow(game);
    search_->begin(budget_);
  }
  searching_ = search_->advance(batcher);
  if (searching_) return std::nullopt;
  result_ = search_->result();
  std::vector<Candidate>& candidates = result_.candidates;
  float total = 0;
  for (Candidate& own : candidates) total += own.policy = std::pow(own.policy, 1 / temperature_);
  for (Candidate& own : candidates) own.policy /= total;
  result_.choice = rng_.weighted(static_cast<int>(candidates.size()),
                                 [&](int i) { return candidates[i].policy; });
  return result_.best().action;
}

SearchResult SeatBot::analysis(const Playthrough& game) {
  SearchResult named = result_;
  for (Candidate& own : named.candidates) own.line = {game.state().action_name(own.action)};
  return named;
}

}  // namespace polygames
