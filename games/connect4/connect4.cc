// Connect Four. An action is a column.

#include "games/connect4/features.h"
#include "games/core/registry.h"

namespace polygames::connect4 {
namespace {

constexpr int kMaxWidth = 12;
constexpr int kMaxHeight = 9;

template <class Bits>
class Connect4 final : public CopyableState<Connect4<Bits>> {
 public:
  explicit Connect4(Grid grid) : board_(grid) {}

  Player mover() const override { return won_ || ply() == grid().cells() ? kNobody : ply() % 2; }

  void add_actions(Actions& actions) const override {
    for (int column = 0; column < grid().width; ++column) {
      if (heights_[column] < grid().height) actions.push_back(column);
    }
  }

  // Only those that leave the opponent no win at once.
  void add_threats(Actions& actions) const override {
    const Bits& own = stones_[ply() % 2];
    const Bits empty = board_.all ^ stones_[0] ^ stones_[1];
    const Bits open = empty & ~(empty << 1);
    if (const Bits wins = board_.completions(own) & open; wins.any()) {
      actions.push_back(board_.column_of(wins.nth(0)));
      return;
    }
    const Bits losses = board_.completions(stones_[1 - ply() % 2]) & empty;
    const Bits choices = (losses & open).any() ? losses & open : open;
    (choices & ~(losses >> 1)).for_each([&](int bit) {
      const Bits stone = Bits::of(bit);
      const Bits open_next = open | (stone << 1 & empty);
      if (!(board_.completions(own | stone) & open_next).any()) return;
      actions.push_back(board_.column_of(bit));
    });
  }

  void play(Action column) override {
    Bits& own = stones_[ply() % 2];
    own.set(board_.bit(column, heights_[column]++));
    won_ = board_.has_four(own);
  }

  Returns result() const override { return win_for(won_ ? 1 - ply() % 2 : kNobody); }
  uint64_t hash() const override { return hash_of(stones_); }
  std::string action_name(Action column) const override { return std::to_string(column + 1); }

  Board board() const override {
    Board board = grid().board(Grid::FirstRow::kBottom);
    board.won_by = Board::Goal::kLine;
    for (int cell = 0; cell < grid().cells(); ++cell) {
      for (const Player player : {0, 1}) {
        if (stones_[player].test(board_.bit(grid().column(cell), grid().row(cell)))) {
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
      if (heights_[column] == grid().height) {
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
    const Bits &own = stones_[viewer], &other = stones_[1 - viewer];
    const Bits empty = board_.all ^ own ^ other;
    const auto sets = board_.as_planes({own, other, board_.completions(own) & empty,
                                        board_.completions(other) & empty, empty & ~(empty << 1),
                                        board_.odd_rows});
    for (int plane = 0; plane < kBitPlanes; ++plane) planes.set(plane, sets[plane]);
    planes.set_number(0, static_cast<float>(viewer));
  }
  int logit(Action column) const { return grid().cell(column, heights_[column]); }

  static constexpr FeatureInfo kFeatures = connect4::kFeatures;
  void add_features(Player viewer, FeatureWriter& features) const {
    connect4::add_features(board_, stones_, viewer, features);
  }

 private:
  using State::ply;

  const Grid& grid() const { return board_.grid; }

  Geometry<Bits> board_;
  std::array<Bits, 2> stones_{};
  std::array<uint8_t, kMaxWidth> heights_{};
  bool won_ = false;
};

template <class Bits>
Game make_with(Grid grid) {
  const bool usual = grid.width == 7 && grid.height == 6;
  const std::string size = "_" + std::to_string(grid.width) + "_" + std::to_string(grid.height);
  return with_features({.name = usual ? "Connect4" : "Connect4" + size,
                        .max_actions = grid.width,
                        .max_plies = grid.cells(),
                        .easier = smaller_board("Connect4", grid.width, grid.height)},
                       Connect4<Bits>(grid),
                       {.planes = {grid.width, grid.height, Connect4<Bits>::kBitPlanes, 1},
                        .symmetries = {grid.symmetry(Grid::kColumns)}});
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
}  // namespace polygames::connect4
