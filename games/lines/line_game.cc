#include "games/lines/line_game.h"

#include <algorithm>
#include <utility>

namespace polygames::lines {

struct LineGame::Fixed : Rules {
  explicit Fixed(const Rules& rules)
      : Rules(rules),
        lines(grid, length, overline),
        all(Cells::where(grid.cells(), [](int) { return true; })),
        first_cells(Cells::where(grid.cells(), [&](int cell) {
          const int x = grid.column(cell);
          const int y = grid.row(cell);
          const int ring = std::min({x, y, grid.width - 1 - x, grid.height - 1 - y});
          return first_stone_rings == 0 || ring < first_stone_rings;
        })) {}

  Lines lines;
  Cells all;
  Cells first_cells;
};

LineGame::LineGame(const Rules& rules) : fixed_(std::make_shared<Fixed>(rules)) {}

void LineGame::add_actions(Actions& actions) const {
  open_cells().for_each([&](int cell) { actions.push_back(cell); });
}

void LineGame::play(Action cell) {
  stones_[turn_].set(cell);
  ++placed_;
  if (fixed_->lines.wins(stones_[turn_], cell)) winner_ = turn_;
  turn_ = winner_ != kNobody || placed_ == fixed_->grid.cells() ? kNobody : owner_of_stone(placed_);
}

std::string LineGame::action_name(Action cell) const { return fixed_->grid.name(cell); }

Board LineGame::board() const {
  Board board = fixed_->grid.board(Grid::FirstRow::kBottom);
  board.won_by = Board::Goal::kLine;
  for (const Player player : {0, 1}) {
    stones_[player].for_each([&](int cell) { board.cells[cell].owner = player; });
  }
  return board;
}

Returns LineGame::playout(Rng& rng, Actions& cells) {
  if (placed_ == 0) play(fixed_->first_cells.nth(rng.below(fixed_->first_cells.count())));
  cells.clear();
  add_actions(cells);
  while (turn_ != kNobody) {
    std::swap(cells[rng.below(static_cast<int>(cells.size()))], cells.back());
    play(cells.back());
    cells.pop_back();
  }
  return result();
}

EncoderInfo LineGame::encoder_info() const {
  const Grid& grid = fixed_->grid;
  return {
      .planes = {grid.width, grid.height, 2 * (2 + most_lacking()) + 1, fixed_->stones_per_turn},
      .symmetries = grid.symmetries()};
}

void LineGame::encode(Player viewer, Planes& planes) const {
  int plane = 0;
  for (const Player player : {viewer, 1 - viewer}) {
    const Threats threats = fixed_->lines.threats(stones_[player], empty(), most_lacking());
    planes.set(plane++, stones_[player]);
    planes.set(plane++, threats.forks);
    for (int i = 0; i < most_lacking(); ++i) planes.set(plane++, threats.lacking[i]);
  }
  planes.set(plane, open_cells());
  planes.set_number(0, static_cast<float>(viewer));
  if (fixed_->stones_per_turn == 2) planes.set_number(1, owner_of_stone(placed_ + 1) == turn_);
}

Cells LineGame::empty() const { return fixed_->all ^ stones_[0] ^ stones_[1]; }

Cells LineGame::open_cells() const { return placed_ == 0 ? fixed_->first_cells : empty(); }

Player LineGame::owner_of_stone(int index) const {
  return (fixed_->stones_per_turn == 1 ? index : (index + 1) / 2) % 2;
}

// Far enough to show the stones that prepare a threat: in Gomoku, those that make a three.
int LineGame::most_lacking() const { return 2 + fixed_->stones_per_turn; }

Game make_game(std::string name, const Rules& rules) {
  const LineGame start(rules);
  const int cells = rules.grid.cells();
  return {{.name = std::move(name), .max_actions = cells, .max_plies = cells},
          start,
          start.encoder_info()};
}

}  // namespace polygames::lines
