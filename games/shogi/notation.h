#pragma once

#include <string>
#include <string_view>

#include "games/core/board.h"
#include "games/shogi/diagram.h"

namespace polygames::shogi {

// USI: 5e4d, 2b2a+ or P*3c. A piece that turns over at every move gets no plus sign.
std::string move_name(const Diagram& diagram, Move move);
// Fairy-Stockfish writes each turn of a Kyoto piece with + or -, and drops a bishop as +S.
std::string standard_name(const PieceSet& set, std::string_view name);

// Reads SFEN ("rbsgk/4p/5/P4/KGSBR b - 1", where b is the first player) or Fairy-Stockfish's form
// ("rbsgk/4p/5/P4/KGSBR[-] w 0 1", where w is). Pieces other than the kings may be missing, as in
// handicap games. Throws UserError.
Diagram read_sfen(const PieceSet& set, std::string_view text);

Board board_of(const Diagram& diagram);

}  // namespace polygames::shogi
