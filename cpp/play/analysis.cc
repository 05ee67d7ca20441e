#include "cpp/play/analysis.h"

#include <chrono>
#include <numeric>

#include "cpp/play/results.h"

namespace polygames {

std::vector<SearchResult> analyze(const SearchAgent& agent, std::span<const Playthrough> positions,
                                  uint64_t seed, const std::function<void()>& poll) {
  std::vector<std::unique_ptr<SearchBot>> bots;
  for (const Playthrough& position : positions) {
    bots.push_back(agent.new_search_bot(position, seed));
    bots.back()->value_forced_moves();
    position.require_player();
  }
  std::vector<size_t> searching(bots.size());
  std::iota(searching.begin(), searching.end(), 0);

  constexpr int kRoundsPerClockReading = 16;
  constexpr std::chrono::milliseconds kPollPeriod(50);
  auto polled = std::chrono::steady_clock::now();
  Batcher batcher;
  for (uint64_t round = 1; !searching.empty(); ++round) {
    std::erase_if(searching,
                  [&](size_t i) { return bots[i]->decide(positions[i], batcher).has_value(); });
    batcher.evaluate();
    if (round % kRoundsPerClockReading == 0 &&
        std::chrono::steady_clock::now() - polled > kPollPeriod) {
      poll();
      polled = std::chrono::steady_clock::now();
    }
  }

  std::vector<SearchResult> results;
  results.reserve(bots.size());
  for (const auto& bot : bots) results.push_back(with_variations(bot->driver().search()));
  return results;
}

}  // namespace polygames
