#include "cpp/play/bot.h"

#include "cpp/play/results.h"

namespace polygames {

std::optional<Decision> SearchBot::decide(const Playthrough& /*game*/, Batcher& batcher) {
  if (!searching_) driver_.search().begin(next_budget());
  searching_ = driver_.advance(batcher);
  if (searching_) return std::nullopt;
  const SearchResult& result = driver_.search().result();
  return result.candidates[choose(result)].action;
}

SearchResult SearchBot::analysis(const Playthrough& /*game*/) {
  return with_variations(driver_.search());
}

}  // namespace polygames
