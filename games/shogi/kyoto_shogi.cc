// Kyoto shogi. Every piece but the king turns over each time it moves: pawn and rook, silver and
// bishop, gold and knight, tokin and lance. A piece is dropped with either face up, on any cell.

#include "games/core/registry.h"
#include "games/shogi/shogi.h"

namespace polygames::shogi::kyoto_shogi {
namespace {

// Eight faces to drop on 23 cells, and the king's moves. A piece on the board takes away eight
// drops, and has no more moves than that.
constexpr int kMostMoves = 8 * 23 + 8;

Game make(GameRequest& /*request*/) {
  return {{.name = "KyotoShogi", .max_actions = kMostMoves, .max_plies = kMaxPlies, .cyclic = true},
          Shogi(kKyotoPieces, Shogi::Repetition::kDraws, "pgkst/5/5/5/TSKGP b -"),
          encoder_info(kKyotoPieces, "tskgp/5/5/5/PGKST b -")};
}

const Registration kRegistration({
    .name = "KyotoShogi",
    .forms = "KyotoShogi",
    .rules = "Shogi on 5x5 in which a piece turns into another each time it moves.",
    .examples = {"KyotoShogi"},
    .pattern = "KyotoShogi",
    .make = make,
});

}  // namespace
}  // namespace polygames::shogi::kyoto_shogi
