// Hex. Black joins the first row to the last, White the first column to the last; b1 touches a2.
// Under the pie rule the second player may answer the first stone by taking over its colour.

#include "games/core/grid.h"
#include "games/core/registry.h"
#include "games/core/setup.h"

namespace polygames::hex {
namespace {

constexpr int kMaxSize = 19;
constexpr int kBlack = 0;
constexpr int kWhite = 1;

template <class Cells>
struct Geometry {
  explicit Geometry(int size) : grid{size, size} {
    const auto cells_where = [&](auto predicate) { return Cells::where(grid.cells(), predicate); };
    all = cells_where([](int) { return true; });
    for (const int side : {0, 1}) {
      const int line = side * (size - 1);
      edges[kBlack][side] = cells_where([&](int cell) { return grid.row(cell) == line; });
      edges[kWhite][side] = cells_where([&](int cell) { return grid.column(cell) == line; });
    }
  }

  // `seed`, and all of `stones` that a chain of them joins to it.
  Cells flood(Cells seed, const Cells& stones) const {
    for (Cells before; before != seed;) {
      before = seed;
      seed |= neighbours(seed) & stones;
    }
    return seed;
  }

  Cells neighbours(const Cells& cells) const {
    const Cells left = (cells & ~edges[kWhite][0]) >> 1;
    const Cells right = (cells & ~edges[kWhite][1]) << 1;
    return left | right | (cells | left) << grid.width | (cells | right) >> grid.width;
  }

  Grid grid;
  Cells all;
  std::array<std::array<Cells, 2>, 2> edges;  // each colour's two
};

template <class Cells>
class Hex final : public CopyableState<Hex<Cells>> {
 public:
  Hex(int size, bool pie) : geometry_(std::make_shared<Geometry<Cells>>(size)), pie_(pie) {}

  Player mover() const override { return won_ ? kNobody : seat_of(turn_); }

  void add_actions(Actions& actions) const override {
    empty().for_each([&](int cell) { actions.push_back(cell); });
    if (can_swap()) actions.push_back(swap_action());
  }

  void play(Action cell) override {
    if (cell == swap_action()) {
      swapped_ = true;
      return;
    }
    const Cells stone = Cells::of(cell);
    const Cells around = geometry_->neighbours(stone);
    stones_[turn_] |= stone;
    for (const int side : {0, 1}) {
      Cells& joined = joined_[turn_][side];
      if (geometry_->edges[turn_][side].test(cell) || (around & joined).any()) {
        joined |= geometry_->flood(stone, stones_[turn_] & ~joined);
      }
    }
    won_ = joined_[turn_][0].test(cell) && joined_[turn_][1].test(cell);
    if (!won_) turn_ = 1 - turn_;
  }

  Returns result() const override { return win_for(seat_of(turn_)); }
  uint64_t hash() const override { return hash_of(stones_, swapped_, turn_, can_swap()); }

  std::string action_name(Action action) const override {
    return action == swap_action() ? "swap" : grid().name(action);
  }

  Board board() const override {
    Board board = grid().board(Grid::FirstRow::kTop);
    board.shape = Board::Shape::kHexagon;
    board.won_by = Board::Goal::kChain;
    for (Board::Cell& cell : board.cells) cell.x += cell.y / 2;
    for (const int colour : {kBlack, kWhite}) {
      stones_[colour].for_each([&](int cell) { board.cells[cell].owner = seat_of(colour); });
      for (const int side : {0, 1}) {
        const Cells& edge = geometry_->edges[colour][side];
        const Board::Cell& from = board.cells[edge.nth(0)];
        const Board::Cell& to = board.cells[edge.nth(grid().width - 1)];
        const float outwards = side == 0 ? -0.8f : 0.8f;
        const float dx = colour == kBlack ? outwards / 2 : outwards;
        const float dy = colour == kBlack ? outwards : 0;
        board.lines.push_back({from.x + dx, from.y + dy, to.x + dx, to.y + dy, seat_of(colour)});
      }
    }
    return board;
  }

  // No swap can follow.
  void load(std::string_view text) override {
    const Setup setup(text, grid().cells(), "a Hex");
    pie_ = false;
    turn_ = setup.turn;
    for (const int colour : {kBlack, kWhite}) {
      const Cells own = Cells::where(grid().cells(), [&](int i) { return setup.has(colour, i); });
      stones_[colour] = own;
      for (const int side : {0, 1}) {
        joined_[colour][side] = geometry_->flood(own & geometry_->edges[colour][side], own);
      }
      if ((joined_[colour][0] & joined_[colour][1]).any()) {
        won_ = true;
        turn_ = colour;
      }
    }
  }

  // A full board has exactly one winner, and it is whoever would have won first. So deal Black its
  // share of the empty cells, and look once.
  Returns playout(Rng& rng, Actions& cells) override {
    while (pie_ && this->ply() < 2) this->apply(random_action(*this, rng, cells));
    if (won_) return result();
    this->legal_actions(cells);
    int left = static_cast<int>(cells.size());
    Cells black = stones_[kBlack];
    for (int share = (left + (turn_ == kBlack ? 1 : 0)) / 2; share > 0; --share) {
      Action& cell = cells[rng.below(left)];
      black.set(cell);
      cell = cells[--left];
    }
    const auto& edges = geometry_->edges[kBlack];
    const bool joined = (geometry_->flood(black & edges[0], black) & edges[1]).any();
    return win_for(seat_of(joined ? kBlack : kWhite));
  }

  static constexpr auto kEncoding =
      "White sees the board transposed, so the viewer always joins the first row to the last. "
      "Each side has three planes: its stones, those of them that reach one of its edges, and the"
      " edges. Then the empty cells. The numbers say whether this stone may be swapped, and "
      "whether the viewer may swap. A move is read at its cell as the viewer sees it, and the "
      "last logit is a swap.";
  static constexpr int kBitPlanes = 7;
  void encode(Player viewer, Planes& planes) const {
    const int own = seat_of(viewer);
    int plane = 0;
    const auto add = [&](const Cells& cells) {
      cells.for_each([&](int cell) { planes.set(plane, seen_by(own, cell)); });
      ++plane;
    };
    for (const int colour : {own, 1 - own}) {
      add(stones_[colour]);
      add(joined_[colour][0] | joined_[colour][1]);
      add(geometry_->edges[colour][0] | geometry_->edges[colour][1]);
    }
    add(empty());
    planes.set_number(0, pie_ && this->ply() == 0 ? 1 : 0);
    planes.set_number(1, can_swap() ? 1 : 0);
  }
  int logit(Action action) const {
    return action == swap_action() ? action : seen_by(turn_, action);
  }

 private:
  const Grid& grid() const { return geometry_->grid; }
  Cells empty() const { return geometry_->all ^ stones_[kBlack] ^ stones_[kWhite]; }
  Action swap_action() const { return grid().cells(); }
  bool can_swap() const { return pie_ && this->ply() == 1; }
  // Also the colour of a seat.
  Player seat_of(int colour) const { return swapped_ ? 1 - colour : colour; }

  int seen_by(int colour, int cell) const {
    return colour == kBlack ? cell : grid().cell(grid().row(cell), grid().column(cell));
  }

  std::shared_ptr<const Geometry<Cells>> geometry_;
  std::array<Cells, 2> stones_{};
  std::array<std::array<Cells, 2>, 2> joined_{};  // each colour's stones that reach each edge
  int turn_ = kBlack;                             // the colour to move, or the one that won
  bool pie_;
  bool swapped_ = false;
  bool won_ = false;
};

template <class Cells>
Game make_with(int size, bool pie) {
  const Grid grid{size, size};
  const int longest = grid.cells() + (pie ? 1 : 0);
  return {{.name = "Hex" + std::to_string(size) + (pie ? "pie" : ""),
           .max_actions = grid.cells(),
           .max_plies = longest,
           .easier = of_size("Hex", easier_side(size), pie ? "pie" : "")},
          Hex<Cells>(size, pie),
          {.planes = {size, size, Hex<Cells>::kBitPlanes, 2},
           .extra_logits = 1,
           .symmetries = {grid.symmetry(Grid::kColumns | Grid::kRows)}}};
}

Game make(GameRequest& request) {
  const int size = request.number(1, "size", {2, kMaxSize, 11});
  return size <= 11 ? make_with<Bitboard<2>>(size, request.has(2))
                    : make_with<Bitboard<6>>(size, request.has(2));
}

const Registration kRegistration({
    .name = "Hex",
    .forms = "HexN, HexNpie (N from 2 to 19; 11 if left out)",
    .rules = "Join your two sides of a rhombus of hexagons. With pie, the second player may swap.",
    .examples = {"Hex11", "Hex7", "Hex5pie", "Hex13pie"},
    .pattern = R"(Hex(\d+)?(pie)?)",
    .make = make,
});

}  // namespace
}  // namespace polygames::hex
