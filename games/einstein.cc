// EinStein würfelt nicht. Each side has six numbered cubes in a corner, and a die says which moves:
// that cube or, if it is gone, the next lower or the next higher. It steps towards the opposite
// corner and removes any cube that it lands on, friend or foe. Reaching that corner wins, and so
// does removing the last enemy cube.

#include <bit>

#include "games/core/grid.h"
#include "games/core/registry.h"

namespace polygames::einstein {
namespace {

using Cells = Bitboard<1>;

// The rules and the planes use each player's own view, in which it plays from a1 to e5.
constexpr Grid kGrid{5, 5};
constexpr int kGoal = kGrid.cells() - 1;
constexpr int turned(int cell) { return kGoal - cell; }
constexpr int seen_by(Player player, int cell) { return player == 0 ? cell : turned(cell); }

constexpr Cells kHome =
    Cells::where(kGrid.cells(), [](int cell) { return kGrid.column(cell) + kGrid.row(cell) <= 2; });

constexpr int kCubes = 6;  // numbered from 0 here, as are the rolls
constexpr int8_t kOffBoard = -1;

enum Direction : uint8_t { kAlongRow, kDiagonal, kAlongColumn, kDirections };
constexpr std::array<int, kDirections> kStrides{1, kGrid.width + 1, kGrid.width};

// One player's cubes.
struct Side {
  std::array<int8_t, kCubes> cells{kOffBoard, kOffBoard, kOffBoard,
                                   kOffBoard, kOffBoard, kOffBoard};
  uint8_t present = 0;  // a bit for each cube

  void put(int cube, int cell) {
    cells[cube] = static_cast<int8_t>(cell);
    present |= 1 << cube;
  }

  void clear(int cell) {
    for (int cube = 0; cube < kCubes; ++cube) {
      if (cells[cube] != cell) continue;
      cells[cube] = kOffBoard;
      present ^= 1 << cube;
    }
  }

  // A bit for each cube that a roll lets move.
  unsigned movable(int roll) const {
    const unsigned rolled = 1u << roll;
    if ((present & rolled) != 0) return rolled;
    const unsigned higher = present & -rolled;
    return std::bit_floor(present & (rolled - 1)) | (higher & -higher);
  }

  Cells cells_of(unsigned cubes) const {
    Cells result;
    for (; cubes != 0; cubes &= cubes - 1) result.set(cells[std::countr_zero(cubes)]);
    return result;
  }
};

// An action is a cell while the cubes are set up, then a roll or cube * kDirections + direction.
class Einstein final : public CopyableState<Einstein> {
 public:
  explicit Einstein(bool players_set_up) : players_set_up_(players_set_up) {}

  Player mover() const override {
    if (phase_ == Phase::kWon) return kNobody;
    return phase_ == Phase::kMove || (phase_ == Phase::kSetUp && players_set_up_) ? turn_ : kChance;
  }

  void add_actions(Actions& actions) const override {
    if (phase_ == Phase::kSetUp) {
      (kHome ^ own().cells_of(own().present)).for_each([&](int cell) { actions.push_back(cell); });
    } else if (phase_ == Phase::kRoll) {
      for (int roll = 0; roll < kCubes; ++roll) actions.push_back(roll);
    } else {
      for (unsigned cubes = movable(); cubes != 0; cubes &= cubes - 1) {
        add_steps(actions, std::countr_zero(cubes));
      }
    }
  }

  Action draw_outcome(Rng& rng, Actions& scratch) const override {
    return phase_ == Phase::kRoll ? rng.below(kCubes) : State::draw_outcome(rng, scratch);
  }

  void play(Action action) override {
    if (phase_ == Phase::kSetUp) {
      sides_[turn_].put(next_cube(), action);
      turn_ = 1 - turn_;
      if (next_cube() == kCubes) phase_ = Phase::kRoll;
    } else if (phase_ == Phase::kRoll) {
      roll_ = action;
      phase_ = Phase::kMove;
    } else {
      const int to = target(action);
      sides_[turn_].clear(to);
      sides_[turn_].put(action / kDirections, to);
      turn_ = 1 - turn_;
      sides_[turn_].clear(turned(to));
      phase_ = to == kGoal || own().present == 0 ? Phase::kWon : Phase::kRoll;
    }
  }

  Returns result() const override { return win_for(1 - turn_); }
  // Rolls that free the same cubes lead to the same position.
  uint64_t hash() const override { return hash_of(sides_, turn_, phase_, movable()); }

  std::string action_name(Action action) const override {
    const auto name = [&](int cell) { return kGrid.name(seen_by(turn_, cell)); };
    if (phase_ == Phase::kSetUp) return name(action);
    if (phase_ == Phase::kRoll) return std::to_string(action + 1);
    return name(own().cells[action / kDirections]) + name(target(action));
  }

  Board board() const override {
    Board board = kGrid.board(Grid::FirstRow::kTop);
    for (const Player player : {0, 1}) {
      for (int cube = 0; cube < kCubes; ++cube) {
        if (sides_[player].cells[cube] == kOffBoard) continue;
        Board::Cell& cell = board.cells[seen_by(player, sides_[player].cells[cube])];
        cell.owner = player;
        cell.piece = std::to_string(cube + 1);
      }
    }
    if (phase_ == Phase::kSetUp) board.notes = {"to place: " + std::to_string(next_cube() + 1)};
    if (phase_ == Phase::kMove) board.notes = {"die: " + std::to_string(roll_ + 1)};
    const bool has_cubes = std::ranges::count(sides_[turn_].cells, kOffBoard) < kCubes;
    board.ending = has_cubes ? "as a cube has reached the far corner" : "as the last cube is taken";
    return board;
  }

  static constexpr auto kEncoding =
      "For each side, a plane for each cube, then the cubes that at least 1, 2, 3 and 4 of the "
      "six rolls would let move: that, more than its number, is a cube's worth. Then the cubes "
      "that may move now, and the empty cells. The numbers say whether it is the viewer's turn, "
      "and whether cubes are being set up. A step is read at its target, in its direction's "
      "plane.";
  static constexpr int kRollPlanes = 4;
  static constexpr int kSidePlanes = kCubes + kRollPlanes;
  static constexpr int kBitPlanes = 2 * kSidePlanes + 2;
  void encode(Player viewer, Planes& planes) const {
    Cells empty = Cells::where(kGrid.cells(), [](int) { return true; });
    for (const Player player : {0, 1}) {
      const Side& side = sides_[player];
      const int first = player == viewer ? 0 : kSidePlanes;
      for (int cube = 0; cube < kCubes; ++cube) {
        if (side.cells[cube] == kOffBoard) continue;
        const int cell = player == viewer ? side.cells[cube] : turned(side.cells[cube]);
        empty.reset(cell);
        planes.set(first + cube, cell);
        for (int roll = 0, rolls = 0; roll < kCubes && rolls < kRollPlanes; ++roll) {
          if ((side.movable(roll) >> cube & 1) != 0) planes.set(first + kCubes + rolls++, cell);
        }
        if (player == turn_ && (movable() >> cube & 1) != 0) planes.set(2 * kSidePlanes, cell);
      }
    }
    planes.set(2 * kSidePlanes + 1, empty);
    planes.set_number(0, turn_ == viewer ? 1 : 0);
    planes.set_number(1, phase_ == Phase::kSetUp ? 1 : 0);
  }

  // A step is read at its target, in its direction's plane. Setting up borrows the diagonal's.
  int logit(Action action) const {
    if (phase_ == Phase::kSetUp) return kDiagonal * kGrid.cells() + action;
    return action % kDirections * kGrid.cells() + target(action);
  }

 private:
  enum class Phase : uint8_t { kSetUp, kRoll, kMove, kWon };

  const Side& own() const { return sides_[turn_]; }
  int next_cube() const { return std::popcount(own().present); }
  unsigned movable() const { return phase_ == Phase::kMove ? own().movable(roll_) : 0; }
  int target(Action step) const {
    return own().cells[step / kDirections] + kStrides[step % kDirections];
  }

  void add_steps(Actions& actions, int cube) const {
    const bool has_next_column = kGrid.column(own().cells[cube]) + 1 < kGrid.width;
    const bool has_next_row = kGrid.row(own().cells[cube]) + 1 < kGrid.height;
    if (has_next_column) actions.push_back(cube * kDirections + kAlongRow);
    if (has_next_column && has_next_row) actions.push_back(cube * kDirections + kDiagonal);
    if (has_next_row) actions.push_back(cube * kDirections + kAlongColumn);
  }

  std::array<Side, 2> sides_{};
  Player turn_ = 0;
  int roll_ = 0;
  Phase phase_ = Phase::kSetUp;
  bool players_set_up_;
};

Game make(GameRequest& request) {
  // A side's cubes can take 7 + 6 + 6 + 5 + 5 + 5 steps and still be short of the goal.
  constexpr int kMostMoves = 2 * 34 + 1;
  return {{.name = "Einstein", .max_actions = kCubes, .max_plies = 2 * kCubes + 2 * kMostMoves},
          Einstein(request.choice("setup", {"random", "chosen"}) == "chosen"),
          {.planes = {kGrid.width, kGrid.height, Einstein::kBitPlanes, 2},
           .policy_planes = kDirections,
           .symmetries = {kGrid.symmetry(Grid::kTranspose, {kAlongColumn, kDiagonal, kAlongRow})}}};
}

const Registration kRegistration({
    .name = "Einstein",
    .forms = "Einstein (option setup: random, or chosen by the players)",
    .rules = "EinStein würfelt nicht: race the cube that the die names to the opposite corner.",
    .examples = {"Einstein"},
    .pattern = "Einstein",
    .make = make,
});

}  // namespace
}  // namespace polygames::einstein
