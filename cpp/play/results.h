// Search results, as people read them.
#pragma once

#include <vector>

#include "cpp/search/search.h"

namespace polygames {

// The search's result so far, with each move's principal variation.
SearchResult with_variations(Search& search);

// Of separate searches of one position, as if one had made all their simulations.
SearchResult merged(std::vector<SearchResult> parts);

// The move to play, and then the others by their policy.
std::vector<Candidate> ranked(const SearchResult& result);

}  // namespace polygames
