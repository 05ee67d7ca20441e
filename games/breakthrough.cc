// Breakthrough. A pawn steps forwards, straight or diagonally, and captures only diagonally. A
// player wins by reaching the far row, or by taking the last enemy pawn.

#include "games/core/grid.h"
#include "games/core/registry.h"

namespace polygames::breakthrough {
namespace {

constexpr int kMaxSize = 16;

// Where a step leads, as the first player sees the board. An action is its target and its heading.
enum Heading : uint8_t { kLeft, kStraight, kRight, kHeadings };

template <class Cells>
class Breakthrough final : public CopyableState<Breakthrough<Cells>> {
 public:
  explicit Breakthrough(Grid grid)
      : grid_(grid),
        all_(cells_where([](int) { return true; })),
        first_column_(cells_where([&](int cell) { return grid.column(cell) == 0; })),
        last_column_(first_column_ << (grid.width - 1)),
        home_rows_{row(0), row(grid.height - 1)},
        pawns_{row(0) | row(1), row(grid.height - 1) | row(grid.height - 2)} {}

  // A side's foremost pawn can always step diagonally, so whoever has a pawn has a move.
  Player mover() const override {
    const bool lost = (pawns_[1 - turn_] & home_rows_[turn_]).any() || !pawns_[turn_].any();
    return lost ? kNobody : turn_;
  }

  void add_actions(Actions& actions) const override {
    const std::array<Cells, kHeadings> cells = targets();
    for (const Heading heading : {kLeft, kStraight, kRight}) {
      cells[heading].for_each([&](int cell) { actions.push_back(action_of(cell, heading)); });
    }
  }

  void play(Action action) override {
    pawns_[turn_].reset(origin_of(action));
    pawns_[turn_].set(target_of(action));
    turn_ = 1 - turn_;
    pawns_[turn_].reset(target_of(action));
  }

  Returns result() const override { return win_for(1 - turn_); }
  uint64_t hash() const override { return hash_of(pawns_, turn_); }

  std::string action_name(Action action) const override {
    return grid_.name(origin_of(action)) + grid_.name(target_of(action));
  }

  Board board() const override {
    Board board = grid_.board(Grid::FirstRow::kBottom);
    for (const Player player : {0, 1}) {
      pawns_[player].for_each([&](int cell) { board.cells[cell].owner = player; });
    }
    board.checkered = true;
    board.ending =
        pawns_[turn_].any() ? "as a pawn has reached the far row" : "as the last pawn is taken";
    return board;
  }

  // Draws each move from the sets of targets, without listing them.
  Returns playout(Rng& rng, Actions& /*scratch*/) override {
    while (mover() != kNobody) {
      const std::array<Cells, kHeadings> cells = targets();
      const std::array<int, kHeadings> before{0, cells[kLeft].count(),
                                              cells[kLeft].count() + cells[kStraight].count()};
      const int index = rng.below(before[kRight] + cells[kRight].count());
      const int heading = (index >= before[kStraight]) + (index >= before[kRight]);
      play(action_of(cells[heading].nth(index - before[heading]), heading));
    }
    return result();
  }

  static constexpr auto kEncoding =
      "The viewer plays up the board. Each side has four planes: its pawns, the cells that they "
      "attack, those that they attack twice, and its home row. Then come the empty cells. A move "
      "is read at its target, in a plane for left, straight or right.";
  static constexpr int kBitPlanes = 9;
  void encode(Player viewer, Planes& planes) const {
    int plane = 0;
    Cells empty = all_;
    for (const int side : {0, 1}) {
      Cells pawns;
      pawns_[viewer ^ side].for_each([&](int cell) { pawns.set(seen_by(viewer, cell)); });
      const std::array<Cells, kHeadings> cells = steps(pawns, side);
      planes.set(plane++, pawns);
      planes.set(plane++, cells[kLeft] | cells[kRight]);
      planes.set(plane++, cells[kLeft] & cells[kRight]);
      planes.set(plane++, home_rows_[side]);
      empty ^= pawns;
    }
    planes.set(plane, empty);
  }
  int logit(Action action) const {
    return heading_of(action) * grid_.cells() + seen_by(turn_, target_of(action));
  }

 private:
  static Action action_of(int target, int heading) { return target << 2 | heading; }
  static int target_of(Action action) { return action >> 2; }
  static int heading_of(Action action) { return action & 3; }
  int origin_of(Action action) const {
    const int behind = target_of(action) + (turn_ == 0 ? -grid_.width : grid_.width);
    return behind + kStraight - heading_of(action);
  }

  template <class Predicate>
  Cells cells_where(Predicate predicate) const {
    return Cells::where(grid_.cells(), predicate);
  }
  Cells row(int index) const {
    return cells_where([&](int cell) { return grid_.row(cell) == index; });
  }

  int seen_by(Player viewer, int cell) const {
    return viewer == 0 ? cell : grid_.cell(grid_.column(cell), grid_.height - 1 - grid_.row(cell));
  }

  // Where a player's pawns would step on an empty board.
  std::array<Cells, kHeadings> steps(const Cells& pawns, Player player) const {
    const Cells ahead = (player == 0 ? pawns << grid_.width : pawns >> grid_.width) & all_;
    return {(ahead & ~first_column_) >> 1, ahead, (ahead & ~last_column_) << 1};
  }

  std::array<Cells, kHeadings> targets() const {
    const Cells& own = pawns_[turn_];
    const auto [left, straight, right] = steps(own, turn_);
    return {left & ~own, straight & ~(own | pawns_[1 - turn_]), right & ~own};
  }

  Grid grid_;
  Cells all_;
  Cells first_column_;
  Cells last_column_;
  std::array<Cells, 2> home_rows_;
  std::array<Cells, 2> pawns_;
  Player turn_ = 0;
};

template <class Cells>
Game make_with(Grid grid) {
  const auto [width, height] = grid;
  const std::string size = std::to_string(width) + "_" + std::to_string(height);
  const int steps_short_of_goal = width * (height - 2) + width * (height - 3);
  return {{.name = size == "8_8" ? "Breakthrough" : "Breakthrough_" + size,
           .max_actions = 2 * width * kHeadings,
           .max_plies = 2 * steps_short_of_goal + 1,
           .easier = smaller_board("Breakthrough", width, height)},
          Breakthrough<Cells>(grid),
          {.planes = {width, height, Breakthrough<Cells>::kBitPlanes},
           .policy_planes = kHeadings,
           .symmetries = {grid.symmetry(Grid::kColumns, {kRight, kStraight, kLeft})}}};
}

Game make(GameRequest& request) {
  const Grid grid{request.number(1, "width", {2, kMaxSize, 8}),
                  request.number(2, "height", {5, kMaxSize, 8})};
  return grid.cells() <= Bitboard<1>::kBits ? make_with<Bitboard<1>>(grid)
                                            : make_with<Bitboard<4>>(grid);
}

const Registration kRegistration({
    .name = "Breakthrough",
    .forms = "Breakthrough (8 by 8), Breakthrough_W_H (2 to 16 wide, 5 to 16 high)",
    .rules = "Pawns step forwards and capture diagonally; the first to reach the far row wins.",
    .examples = {"Breakthrough", "Breakthrough_6_6", "Breakthrough_5_5", "Breakthrough_10_10"},
    .pattern = R"(Breakthrough(?:_(\d+)_(\d+))?)",
    .aliases = {{"BreakthroughV2", "Breakthrough"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::breakthrough
