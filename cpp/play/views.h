// Positions and searches in JSON, as the page draws them, whether it is served or exported.
#pragma once

#include <string>

#include "cpp/hidden/onlooker.h"
#include "cpp/search/result.h"
#include "games/core/playthrough.h"

namespace polygames {

// Its `mover` is a seat, or null if the game is over or chance moves, as `roll` says.
std::string position_json(const Playthrough& line, uint64_t seed);

// The same, of a game that hides information, with only what the onlooker's seat knows. The roll is
// sealed, and `known` has a name for each ply, as Onlooker gives them.
std::string seat_position_json(const Playthrough& line, Onlooker& onlooker, uint64_t seed);

// Each move's name, or its seal if the game hides information; and the seat that made it.
std::string moves_json(const Playthrough& line, uint64_t seed);

// The result must have its variations. The move to play comes first.
std::string search_json(const Game& game, const SearchResult& result);

}  // namespace polygames
