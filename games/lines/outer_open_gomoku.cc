// Outer-open Gomoku: free-style Gomoku, made fair by keeping the first stone away from the centre.

#include "games/core/registry.h"
#include "games/lines/line_game.h"

namespace polygames::lines::outer_open_gomoku {
namespace {

Game make(GameRequest& /*request*/) {
  return make_game("OuterOpenGomoku", {.grid = {15, 15}, .length = 5, .first_stone_rings = 2});
}

const Registration kRegistration({
    .name = "OuterOpenGomoku",
    .forms = "OuterOpenGomoku, OOGomoku",
    .rules = "Five or more in a line win, on 15x15. The first stone goes in the outer two rings.",
    .examples = {"OuterOpenGomoku"},
    .pattern = "OuterOpenGomoku",
    .aliases = {{"OOGomoku", "OuterOpenGomoku"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::lines::outer_open_gomoku
