// Connect Four. An action is a column.

#include "games/core/grid.h"
#include "games/core/registry.h"

namespace polygames {
namespace {

constexpr int kMaxWidth = 12;
constexpr int kMaxHeight = 9;

// Bits run up each column, with an empty one on top so that no line wraps into the next column.
template <class Bits>
class Connect4 final : public CopyableState<Connect4<Bits>> {
 public:
  explicit Connect4(Grid grid) : grid_(grid) {}

  Player mover() const override { return won_ || ply() == grid_.cells() ? kNobody : ply() % 2; }

  void add_actions(Actions& actions) const override {
    for (int column = 0; column < grid_.width; ++column) {
      if (heights_[column] < grid_.height) actions.push_back(column);
    }
  }

  void play(Action column) override {
    Bits& own = stones_[ply() % 2];
    own.set(bit(column, heights_[column]++));
    won_ = has_four(own);
  }

  Returns result() const override { return win_for(won_ ? 1 - ply() % 2 : kNobody); }
  uint64_t hash() const override { return hash_of(stones_); }
  std::string action_name(Action column) const override { return std::to_string(column + 1); }

  Board board() const override {
    Board board = grid_.board(Grid::FirstRow::kBottom);
    board.won_by = Board::Goal::kLine;
    for (int cell = 0; cell < grid_.cells(); ++cell) {
      for (const Player player : {0, 1}) {
        if (stones_[player].test(bit(grid_.column(cell), grid_.row(cell)))) {
          board.cells[cell].owner = player;
        }
      }
    }
    return board;
  }

  Returns playout(Rng& rng, Actions& open) override {
    this->legal_actions(open);
    while (mover() != kNobody) {
      Action& column = open[rng.below(static_cast<int>(open.size()))];
      this->apply(column);
      if (heights_[column] == grid_.height) {
        column = open.back();
        open.pop_back();
      }
    }
    return result();
  }

  static constexpr auto kEncoding =
      "Each side's stones, the empty cells that would give each side four, the cells where a "
      "stone can land, and the odd rows, on which endgames turn. The number is the viewer's seat."
      " A move is read where its stone lands.";
  static constexpr int kBitPlanes = 6;
  void encode(Player viewer, Planes& planes) const {
    const std::array sides{stones_[viewer], stones_[1 - viewer]};
    const std::array threats{completions(sides[0]), completions(sides[1])};
    for (int column = 0; column < grid_.width; ++column) {
      for (int row = 0; row < grid_.height; ++row) {
        const int cell = grid_.cell(column, row);
        if (row < heights_[column]) {
          planes.set(sides[0].test(bit(column, row)) ? 0 : 1, cell);
        } else {
          if (threats[0].test(bit(column, row))) planes.set(2, cell);
          if (threats[1].test(bit(column, row))) planes.set(3, cell);
        }
        if (row == heights_[column]) planes.set(4, cell);
        if (row % 2 == 0) planes.set(5, cell);
      }
    }
    planes.set_number(0, static_cast<float>(viewer));
  }
  int logit(Action column) const { return grid_.cell(column, heights_[column]); }

 private:
  using State::ply;

  int bit(int column, int row) const { return column * (grid_.height + 1) + row; }
  std::array<int, 4> steps() const { return {1, grid_.height, grid_.height + 1, grid_.height + 2}; }

  bool has_four(const Bits& stones) const {
    Bits fours;
    for (const int step : steps()) {
      const Bits pairs = stones & stones >> step;
      fours |= pairs & pairs >> 2 * step;
    }
    return fours.any();
  }

  // The cells in a line of four with three of `stones`.
  Bits completions(const Bits& stones) const {
    Bits cells;
    for (const int step : steps()) {
      const Bits two_before = stones << step & stones << 2 * step;
      const Bits two_after = stones >> step & stones >> 2 * step;
      cells |= two_before & (stones << 3 * step | stones >> step);
      cells |= two_after & (stones >> 3 * step | stones << step);
    }
    return cells;
  }

  Grid grid_;
  std::array<Bits, 2> stones_{};
  std::array<uint8_t, kMaxWidth> heights_{};
  bool won_ = false;
};

template <class Bits>
Game make_with(Grid grid) {
  const bool usual = grid.width == 7 && grid.height == 6;
  const std::string size = "_" + std::to_string(grid.width) + "_" + std::to_string(grid.height);
  return {{.name = usual ? "Connect4" : "Connect4" + size,
           .max_actions = grid.width,
           .max_plies = grid.cells()},
          Connect4<Bits>(grid),
          {.planes = {grid.width, grid.height, Connect4<Bits>::kBitPlanes, 1},
           .symmetries = {grid.symmetry(Grid::kColumns)}}};
}

Game make(GameRequest& request) {
  const Grid grid{request.number(1, "width", {4, kMaxWidth, 7}),
                  request.number(2, "height", {4, kMaxHeight, 6})};
  return grid.width * (grid.height + 1) <= 64 ? make_with<Bitboard<1>>(grid)
                                              : make_with<Bitboard<2>>(grid);
}

const Registration kRegistration({
    .name = "Connect4",
    .forms = "Connect4, Connect4_W_H (4 to 12 wide, 4 to 9 high)",
    .rules = "Drop stones into columns; four in a line win.",
    .examples = {"Connect4", "Connect4_5_4", "Connect4_9_7"},
    .pattern = R"(Connect4(?:_(\d+)_(\d+))?)",
    .aliases = {{"ConnectFour", "Connect4"}},
    .make = make,
});

}  // namespace
}  // namespace polygames
