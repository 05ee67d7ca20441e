#include "cpp/play/temperature.h"

#include <algorithm>
#include <cmath>

namespace polygames {

int sample_candidate(const SearchResult& result, const State& state, float temperature, Rng& rng) {
  if (temperature <= 0) return result.choice;
  const std::vector<Candidate>& candidates = result.candidates;
  const std::unique_ptr<State> next = state.clone();
  for (int i = 0; i < std::ssize(candidates); ++i) {
    next->assign(state);
    next->apply(candidates[i].action);
    if (next->returns()[result.mover] >= 1) return i;
  }
  // A drawn move might keep a proven win for ever without getting nearer to it.
  if (result.best().proven && result.best().value > 0) return result.choice;
  const double highest = std::ranges::max(candidates, {}, &Candidate::policy).policy;
  return rng.weighted(static_cast<int>(candidates.size()), [&](int i) {
    return std::pow(candidates[i].policy / highest, 1.0 / temperature);
  });
}

}  // namespace polygames
