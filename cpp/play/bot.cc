#include "cpp/play/bot.h"

namespace polygames {

std::optional<Decision> SearchBot::decide(const Playthrough& /*game*/, Batcher& batcher) {
  if (!searching_) searcher_->begin(next_budget());
  searching_ = searcher_->advance(batcher);
  if (searching_) return std::nullopt;
  const SearchResult& result = searcher_->result();
  return result.candidates[choose(result)].action;
}

}  // namespace polygames
