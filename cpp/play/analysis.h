#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cpp/play/agent.h"

namespace polygames {

// Searches each position afresh in the calling thread, with all their queries in one batch. Throws
// UserError unless a player is to move in each. `poll` is called now and then, and may throw.
std::vector<SearchResult> analyze(const SearchAgent& agent, std::span<const Playthrough> positions,
                                  uint64_t seed, const std::function<void()>& poll);

}  // namespace polygames
