// Positions and searches in JSON, as the page draws them, whether it is served or exported.
#pragma once

#include <string>

#include "cpp/search/result.h"
#include "games/core/playthrough.h"

namespace polygames {

// Its `mover` is a seat, or null if the game is over or chance moves, as `roll` says.
std::string position_json(const Playthrough& line, uint64_t seed);

// Each move's name, and the seat that made it.
std::string moves_json(const Playthrough& line);

// The result must have its variations. The move to play comes first.
std::string search_json(const Game& game, const SearchResult& result);

}  // namespace polygames
