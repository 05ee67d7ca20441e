#pragma once

#include "cpp/search/result.h"
#include "games/core/state.h"

namespace polygames {

// The index of a candidate drawn in proportion to its policy to the power of 1 / `temperature`, so
// that likely mistakes are made more often than absurd ones. A win in one is always taken. At 0 it
// is the search's own choice.
int sample_candidate(const SearchResult& result, const State& state, float temperature, Rng& rng);

}  // namespace polygames
