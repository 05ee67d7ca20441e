// Minishogi. Pieces may promote on entering or leaving the far row. A pawn may not be dropped
// there, on a file with another of its side, or to give mate.

#include "games/shogi/minishogi.h"

#include "games/core/registry.h"

namespace polygames::shogi {
namespace {

Game make(GameRequest& /*request*/) {
  return with_features({.name = "Minishogi",
                        .max_actions = kMostMinishogiMoves,
                        .max_plies = kMaxPlies,
                        .cyclic = true},
                       minishogi_start(), minishogi_encoder_info());
}

const Registration kRegistration({
    .name = "Minishogi",
    .forms = "Minishogi, MinishogiV2",
    .rules = "Shogi on 5x5 with six pieces a side. Repetition loses for the first player.",
    .examples = {"Minishogi"},
    .pattern = "Minishogi(?:V2)?",
    .make = make,
});

}  // namespace
}  // namespace polygames::shogi
