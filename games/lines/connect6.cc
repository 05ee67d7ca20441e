// Connect6: one stone, then two a turn. Each stone is a ply.

#include "games/core/registry.h"
#include "games/lines/line_game.h"

namespace polygames::lines::connect6 {
namespace {

Game make(GameRequest& /*request*/) {
  return make_game("Connect6", {.grid = {19, 19}, .length = 6, .stones_per_turn = 2});
}

const Registration kRegistration({
    .name = "Connect6",
    .forms = "Connect6, Connect6v2",
    .rules = "One stone, then two a turn, on 19x19; six or more in a line win.",
    .examples = {"Connect6"},
    .pattern = "Connect6",
    .aliases = {{"Connect6v2", "Connect6"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::lines::connect6
