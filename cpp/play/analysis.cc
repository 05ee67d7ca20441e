#include "cpp/play/analysis.h"

#include <chrono>
#include <numeric>

namespace polygames {

std::vector<SearchResult> analyze(const SearchAgent& agent, std::span<const Playthrough> positions,
                                  uint64_t seed, const std::function<void()>& poll) {
  std::vector<std::unique_ptr<AnalysingBot>> bots;
  for (const Playthrough& position : positions) {
    bots.push_back(agent.new_analyst(position, seed));
    position.require_player();
  }
  std::vector<size_t> searching(bots.size());
  std::iota(searching.begin(), searching.end(), 0);

  constexpr int kRoundsPerClockReading = 16;
  constexpr std::chrono::milliseconds kPollPeriod(50);
  auto polled = std::chrono::steady_clock::now();
  const auto poll_if_due = [&] {
    if (std::chrono::steady_clock::now() - polled > kPollPeriod) {
      poll();
      polled = std::chrono::steady_clock::now();
    }
    return false;
  };
  Batcher batcher(poll_if_due);
  for (uint64_t round = 1; !searching.empty(); ++round) {
    std::erase_if(searching,
                  [&](size_t i) { return bots[i]->decide(positions[i], batcher).has_value(); });
    batcher.evaluate();
    if (round % kRoundsPerClockReading == 0) poll_if_due();
  }

  std::vector<SearchResult> results;
  results.reserve(bots.size());
  for (size_t i = 0; i < bots.size(); ++i) results.push_back(bots[i]->analysis(positions[i]));
  return results;
}

}  // namespace polygames
