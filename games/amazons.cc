// The Game of the Amazons. An amazon moves as a chess queen, then shoots an arrow the same way,
// which blocks its cell for good. Whoever cannot move loses. A turn is three plies, each naming a
// cell: the amazon, its target, the arrow's.

#include <algorithm>

#include "games/core/errors.h"
#include "games/core/grid.h"
#include "games/core/registry.h"
#include "games/core/text.h"

namespace polygames::amazons {
namespace {

using Cells = Bitboard<2>;

constexpr int kSize = 10;
constexpr int kAmazonsPerSide = 4;
constexpr Grid kGrid{kSize, kSize};
constexpr Cells kAll = Cells::where(kGrid.cells(), [](int) { return true; });

template <int Column>
constexpr Cells kOutsideColumn =
    Cells::where(kGrid.cells(), [](int cell) { return kGrid.column(cell) != Column; });

// Each cell's neighbour in one direction. Some may lie past the last row.
template <int Columns, int Rows>
Cells step(Cells cells) {
  if constexpr (Columns != 0) cells &= kOutsideColumn<(Columns > 0 ? kSize - 1 : 0)>;
  constexpr int kShift = Rows * kSize + Columns;
  return kShift > 0 ? cells << kShift : cells >> -kShift;
}

template <int Columns, int Rows>
Cells slide(Cells front, const Cells& open) {
  Cells reached;
  do {
    front = step<Columns, Rows>(front) & open;
    reached |= front;
  } while (front.any());
  return reached;
}

// The `open` cells that are at most a king's step from one of `origins`.
Cells king_moves(const Cells& origins, const Cells& open) {
  const Cells wide = step<-1, 0>(origins) | origins | step<1, 0>(origins);
  return (step<0, -1>(wide) | wide | step<0, 1>(wide)) & open;
}

// The cells that a queen on one of `origins` reaches through `open` ones.
Cells queen_moves(const Cells& origins, const Cells& open) {
  return slide<0, 1>(origins, open) | slide<1, 1>(origins, open) | slide<1, 0>(origins, open) |
         slide<1, -1>(origins, open) | slide<0, -1>(origins, open) | slide<-1, -1>(origins, open) |
         slide<-1, 0>(origins, open) | slide<-1, 1>(origins, open);
}

// The `open` cells that each side reaches in fewer `moves` than the other.
template <class Moves>
std::array<Cells, 2> territories(std::array<Cells, 2> fronts, Cells open, Moves moves) {
  std::array<Cells, 2> owned{};
  // A shortest way to a cell that a side owns never stops where the other side has been before.
  for (Cells unreached = open; fronts[0].any() || fronts[1].any();) {
    for (Cells& front : fronts) front = moves(front, open) & unreached;
    for (const int side : {0, 1}) owned[side] |= fronts[side] & ~fronts[1 - side];
    unreached &= ~(fronts[0] | fronts[1]);
  }
  return owned;
}

// A row of a position's text, with a dot for each empty cell.
std::string expand_row(std::string_view text) {
  std::string cells;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "10") {
      cells.append(kSize, '.');
      ++i;
    } else if (text[i] >= '1' && text[i] <= '9') {
      cells.append(text[i] - '0', '.');
    } else {
      cells += text[i];
    }
  }
  if (cells.size() != kSize || cells.find_first_not_of("Qq*.") != std::string::npos) {
    throw UserError("bad Amazons position: the row " + quote(text) +
                    " is not 10 cells of Q, q, * and counts of empty cells");
  }
  return cells;
}

class Amazons final : public CopyableState<Amazons> {
 public:
  enum Phase : uint8_t { kChoose, kMove, kShoot, kPhases };

  Amazons() { load("3q2q3/10/10/q8q/10/10/Q8Q/10/10/3Q2Q3 w"); }

  // A turn once begun can be finished: the arrow can always go back to where the amazon stood.
  Player mover() const override { return phase_ != kChoose || choices().any() ? turn_ : kNobody; }

  void add_actions(Actions& actions) const override {
    choices().for_each([&](int cell) { actions.push_back(cell); });
  }

  void play(Action cell) override {
    const Cells chosen = Cells::of(cell);
    if (phase_ == kShoot) {
      empty_ ^= chosen;
      active_ = {};
      phase_ = kChoose;
      turn_ = 1 - turn_;
      return;
    }
    if (phase_ == kMove) {
      amazons_[turn_] ^= active_ | chosen;
      empty_ ^= active_ | chosen;
    }
    active_ = chosen;
    phase_ = phase_ == kChoose ? kMove : kShoot;
  }

  Returns result() const override { return win_for(1 - turn_); }
  uint64_t hash() const override { return hash_of(amazons_, empty_, active_, turn_, phase_); }
  std::string action_name(Action cell) const override { return kGrid.name(cell); }

  Board board() const override {
    Board board = kGrid.board(Grid::FirstRow::kBottom);
    for (const Player player : {0, 1}) {
      amazons_[player].for_each([&](int cell) {
        board.cells[cell].owner = player;
        board.cells[cell].symbol = "♛";
      });
    }
    arrows().for_each([&](int cell) {
      board.cells[cell].piece = '#';
      board.cells[cell].symbol = "✖";
    });
    active_.for_each([&](int cell) {
      board.notes = {"the amazon on " + kGrid.name(cell) +
                     (phase_ == kMove ? " moves" : " shoots")};
    });
    board.white_first = board.checkered = true;
    return board;
  }

  // As in FEN, the rows from the tenth down: Q for the first player's amazons, q for the second's,
  // * for arrows, and counts or dots for empty cells. Then a space, and w or b for the mover.
  void load(std::string_view text) override {
    const std::vector<std::string> fields = split(text);
    const std::vector<std::string> rows = split(fields.empty() ? "" : fields[0], "/");
    if (fields.size() != 2 || rows.size() != kSize || (fields[1] != "w" && fields[1] != "b")) {
      throw UserError("an Amazons position is 10 rows joined by /, then a space, then w or b");
    }
    std::string cells;
    for (const std::string& row : rows) cells.insert(0, expand_row(row));
    const auto cells_with = [&](char mark) {
      return Cells::where(kGrid.cells(), [&](int cell) { return cells[cell] == mark; });
    };
    amazons_ = {cells_with('Q'), cells_with('q')};
    empty_ = cells_with('.');
    turn_ = fields[1] == "w" ? 0 : 1;
    if (amazons_[0].count() != kAmazonsPerSide || amazons_[1].count() != kAmazonsPerSide) {
      throw UserError("impossible Amazons position: each side must have four amazons");
    }
  }

  // The text of the opening position with each cell c moved to `destination[c]`.
  std::string moved_start(const std::vector<int>& destination) const {
    std::vector<std::string> rows(kSize, std::string(kSize, '.'));
    for (const Player player : {0, 1}) {
      amazons_[player].for_each([&](int cell) {
        const int image = destination[cell];
        rows[kSize - 1 - kGrid.row(image)][kGrid.column(image)] = "Qq"[player];
      });
    }
    return join(rows, "/") + " w";
  }

  static constexpr auto kEncoding =
      "The rules know no forwards, so the board is not turned. Each side has four planes: its "
      "amazons, the cells that they reach in one move, and its territory by queen's moves and by "
      "king's steps. Then come the arrows, the empty cells, the amazon in hand and this ply's "
      "choices. The numbers are the phase and the viewer's lead in queen's territory. A move is "
      "read at its cell, in the plane of its phase.";
  static constexpr int kBitPlanes = 12;
  static constexpr int kNumberPlanes = 3;
  void encode(Player viewer, Planes& planes) const {
    constexpr float kDecisiveLead = 25;
    const std::array<Cells, 2> by_queen = territories(amazons_, empty_, queen_moves);
    const std::array<Cells, 2> by_king = territories(amazons_, empty_, king_moves);
    int plane = 0;
    for (const Player player : {viewer, 1 - viewer}) {
      planes.set(plane++, amazons_[player]);
      planes.set(plane++, queen_moves(amazons_[player], empty_));
      planes.set(plane++, by_queen[player]);
      planes.set(plane++, by_king[player]);
    }
    for (const Cells& cells : {arrows(), empty_, active_, choices()}) planes.set(plane++, cells);
    const int lead = by_queen[viewer].count() - by_queen[1 - viewer].count();
    planes.set_number(0, phase_ == kMove ? 1 : 0);
    planes.set_number(1, phase_ == kShoot ? 1 : 0);
    planes.set_number(2, std::clamp(static_cast<float>(lead) / kDecisiveLead, -1.0f, 1.0f));
  }
  int logit(Action cell) const { return phase_ * kGrid.cells() + cell; }

 private:
  Cells arrows() const { return kAll ^ empty_ ^ amazons_[0] ^ amazons_[1]; }

  Cells choices() const {
    return phase_ == kChoose ? king_moves(empty_, amazons_[turn_]) : queen_moves(active_, empty_);
  }

  std::array<Cells, 2> amazons_;
  Cells empty_;
  Cells active_;  // the amazon that is to move or to shoot
  Player turn_ = 0;
  Phase phase_ = kChoose;
};

Game make(GameRequest& /*request*/) {
  const Amazons start;
  std::vector<Symmetry> symmetries = kGrid.symmetries();
  for (Symmetry& symmetry : symmetries) symmetry.start = start.moved_start(symmetry.cells);
  return {{.name = "Amazons",
           .max_actions = 4 * (kSize - 1) - 1,  // a queen's moves from the centre
           .max_plies = Amazons::kPhases * (kGrid.cells() - 2 * kAmazonsPerSide)},
          start,
          {.planes = {kSize, kSize, Amazons::kBitPlanes, Amazons::kNumberPlanes},
           .policy_planes = Amazons::kPhases,
           .symmetries = symmetries}};
}

const Registration kRegistration({
    .name = "Amazons",
    .forms = "Amazons, GameOfTheAmazons",
    .rules = "Move a queen, then shoot an arrow that blocks a cell; whoever cannot move loses.",
    .examples = {"Amazons"},
    .pattern = "Amazons",
    .aliases = {{"GameOfTheAmazons", "Amazons"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::amazons
