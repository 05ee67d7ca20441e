// The m,n,k-games: stones go on any empty cell, and k or more in a line win.

#include <algorithm>

#include "games/core/registry.h"
#include "games/lines/line_game.h"

namespace polygames::lines::mnk {
namespace {

Game make(GameRequest& request) {
  const Grid grid{request.number(1, "width", {1, kMaxSide}),
                  request.number(2, "height", {1, kMaxSide})};
  const int line = request.number(3, "line's length", {1, std::max(grid.width, grid.height)});
  std::string name = "MNKGame_" + std::to_string(grid.width) + "_" + std::to_string(grid.height) +
                     "_" + std::to_string(line);
  if (name == "MNKGame_3_3_3") name = "TicTacToe";
  if (name == "MNKGame_15_15_5") name = "FreeStyleGomoku";
  return make_game(name, {.grid = grid, .length = line});
}

const Registration kRegistration({
    .name = "MNKGame",
    .forms = "TicTacToe, FreeStyleGomoku, MNKGame_M_N_K (M wide, N high, up to 19)",
    .rules = "Place stones in turn; K or more in a line win.",
    .examples = {"TicTacToe", "MNKGame_5_4_4", "FreeStyleGomoku"},
    .pattern = R"(MNKGame_(\d+)_(\d+)_(\d+))",
    .aliases = {{"TicTacToe", "MNKGame_3_3_3"},
                {"NoughtsAndCrosses", "MNKGame_3_3_3"},
                {"XsAndOs", "MNKGame_3_3_3"},
                {"FreeStyleGomoku", "MNKGame_15_15_5"},
                {"GomokuFreeStyle", "MNKGame_15_15_5"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::lines::mnk
