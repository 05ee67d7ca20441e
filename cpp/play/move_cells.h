// The cells of the board that moves concern, for those who click on them or show them.
#pragma once

#include <string>
#include <vector>

#include "games/core/playthrough.h"

namespace polygames {

using CellNames = std::vector<std::string>;

// For each legal move, the cells that it names or, if no move names any, the one that it changes.
std::vector<CellNames> cells_of_moves(const State& state);
// By their names alone. It tries no move, and so tells nothing that the board hides.
std::vector<CellNames> cells_named_by_moves(const State& state, const Board& board);

// Those of the last move that a player made.
CellNames last_cells(const Playthrough& line);

// The line or chain that the last move has won by, if the game is won so.
CellNames winning_cells(const Playthrough& line);

}  // namespace polygames
