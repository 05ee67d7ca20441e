#include "cpp/play/analysis.h"

#include <algorithm>
#include <chrono>
#include <deque>

#include "cpp/selfplay/searcher.h"

namespace polygames {

std::vector<Analysis> analyze(const Contestant& contestant, std::span<const Playthrough> positions,
                              uint64_t seed, const std::function<void()>& poll) {
  std::deque<Searcher> searchers;
  std::vector<Searcher*> active;
  for (const Playthrough& line : positions) {
    contestant.check(line.game());
    line.require_player();
    Searcher& searcher = searchers.emplace_back(*contestant.model, contestant.search);
    searcher.reset(line.position(contestant.model->history()), seed);
    searcher.begin(contestant.budget);
    active.push_back(&searcher);
  }

  constexpr int kRoundsPerClockReading = 16;
  constexpr std::chrono::milliseconds kPollPeriod(50);
  auto polled = std::chrono::steady_clock::now();
  Batcher batcher;
  for (uint64_t round = 1; !active.empty(); ++round) {
    std::erase_if(active, [&](Searcher* searcher) { return !searcher->advance(batcher); });
    batcher.evaluate();
    if (round % kRoundsPerClockReading == 0 &&
        std::chrono::steady_clock::now() - polled > kPollPeriod) {
      poll();
      polled = std::chrono::steady_clock::now();
    }
  }

  std::vector<Analysis> results;
  results.reserve(searchers.size());
  for (Searcher& searcher : searchers) {
    results.push_back({searcher.result(), findings_of(searcher.search())});
  }
  return results;
}

}  // namespace polygames
