#include "cpp/play/bot.h"

namespace polygames {

std::optional<Decision> SearchBot::decide(const Playthrough& /*game*/, Batcher& batcher) {
  if (!searching_) driver_.search().begin(next_budget());
  searching_ = driver_.advance(batcher);
  if (searching_) return std::nullopt;
  const SearchResult& result = driver_.search().result();
  return result.candidates[choose(result)].action;
}

}  // namespace polygames
