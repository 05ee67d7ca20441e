// Positions of two colours of stones, as text.
#pragma once

#include <string>
#include <string_view>

#include "games/core/state.h"

namespace polygames {

struct Setup {
  // Each cell as X, O, or - or . if empty, from the top row down, with a / between rows if you
  // like; then a space, and X or O for the side to move. Throws UserError for anything else.
  Setup(std::string_view text, int cell_count, std::string_view game);

  // X is player 0. Cells count in the order of the text.
  bool has(Player player, int cell) const { return cells[cell] == "xo"[player]; }

  std::string cells;
  Player turn = 0;
};

}  // namespace polygames
