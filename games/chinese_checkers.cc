// Chinese checkers for two. A turn is one step, or a chain of hops by one piece that visits no hole
// twice. Each hop is a ply; `pass` ends a chain that could go on. Filling the far point wins.

#include <algorithm>
#include <cmath>

#include "games/core/grid.h"
#include "games/core/registry.h"

namespace polygames::chinese_checkers {
namespace {

using Holes = Bitboard<5>;

// The star lies in a grid whose columns run down to the left and whose rows run down to the right,
// from the first player's tip at e5 to the second's at m13. So a hole's neighbours are a fixed
// number of cells away, the mirror image is the transpose, and no move wraps round onto a hole.
constexpr Grid kGrid{17, 17};
constexpr int kCells = kGrid.cells();
constexpr int kDirections = 6;
// Opposite directions are equally far from the two ends.
constexpr std::array<int, kDirections> kSteps{-17, -16, -1, 1, 16, 17};
constexpr Action kPass = kDirections * kCells;  // the others are direction * kCells + origin
constexpr int kPieces = 10;
constexpr int kPlyLimit = 500;  // two greedy players take about 280

// Rows of the star below its centre, from -8 to 8.
constexpr int depth(int cell) { return kGrid.column(cell) + kGrid.row(cell) - 16; }

// Two large triangles, laid over each other.
constexpr Holes kStar = Holes::where(kCells, [](int cell) {
  const auto [least, most] =
      std::minmax({kGrid.column(cell) - 8, kGrid.row(cell) - 8, -depth(cell)});
  return least >= -4 || most <= 4;
});
constexpr std::array<Holes, 2> kGoals{
    Holes::where(kCells, [](int cell) { return kStar.test(cell) && depth(cell) > 4; }),
    Holes::where(kCells, [](int cell) { return kStar.test(cell) && depth(cell) < -4; })};

// The rows that ten pieces advance in all, from their home to their goal.
constexpr int kWholeRace = 120;

constexpr Holes shifted(const Holes& holes, int step) {
  return step > 0 ? holes << step : holes >> -step;
}

class ChineseCheckers final : public CopyableState<ChineseCheckers> {
 public:
  explicit ChineseCheckers(bool adjudicated) : adjudicated_(adjudicated) {}

  Player mover() const override {
    return won_ || (adjudicated_ && plies_left() == 0) ? kNobody : turn_;
  }

  void add_actions(Actions& actions) const override {
    const size_t before = actions.size();
    const Holes origins = movable(turn_);
    const Holes landings = free_holes();
    for (int direction = 0; direction < kDirections; ++direction) {
      const int back = -kSteps[direction];
      Holes first_holes = shifted(landings, back) & occupied();
      if (!is_hopping()) first_holes |= landings;
      (shifted(first_holes, back) & origins).for_each([&](int origin) {
        actions.push_back(direction * kCells + origin);
      });
    }
    if (is_hopping() || actions.size() == before) actions.push_back(kPass);
  }

  void play(Action action) override {
    if (action != kPass) {
      const int origin = action % kCells;
      const int target = target_of(action);
      pieces_[turn_].reset(origin);
      pieces_[turn_].set(target);
      rows_left_[turn_] -= (depth(target) - depth(origin)) * (turn_ == 0 ? 1 : -1);
      if (target != origin + kSteps[action / kCells]) {
        left_behind_.set(origin);
        hopper_ = target;
        if (hops_from(Holes::of(target), free_holes()).any()) return;
      }
    }
    hopper_ = kNoHole;
    left_behind_ = {};
    won_ = pieces_[turn_] == kGoals[turn_];
    if (!won_) turn_ = 1 - turn_;
  }

  Returns result() const override {
    if (won_) return win_for(turn_);
    if (rows_left_[0] == rows_left_[1]) return win_for(kNobody);
    return win_for(rows_left_[0] < rows_left_[1] ? 0 : 1);
  }

  uint64_t hash() const override { return hash_of(pieces_, left_behind_, hopper_, turn_, ply()); }

  std::string action_name(Action action) const override {
    return action == kPass ? "pass" : kGrid.name(action % kCells) + kGrid.name(target_of(action));
  }

  Board board() const override {
    Board board{.shape = Board::Shape::kHexagon};
    kStar.for_each([&](int cell) {
      Board::Cell hole{.name = kGrid.name(cell),
                       .x = static_cast<float>(kGrid.column(cell) - kGrid.row(cell) + 12) / 2,
                       .y = static_cast<float>(depth(cell) + 8)};
      if (occupied().test(cell)) hole.owner = pieces_[0].test(cell) ? 0 : 1;
      board.cells.push_back(hole);
    });
    board.lines = {{4, 12.5, 8, 12.5, 0}, {4, 3.5, 8, 3.5, 1}};
    board.notes = {"rows to go: " + std::to_string(rows_left_[0]) + " and " +
                   std::to_string(rows_left_[1])};
    if (is_hopping()) board.notes.push_back("hopping from " + kGrid.name(hopper_));
    return board;
  }

  static constexpr auto kEncoding =
      "The second player sees the star upside down. Each side has three planes: its pieces, its "
      "goal, and the holes that its chains of hops reach. Then the empty holes, the pieces that "
      "may move, and the holes that this chain has left. The numbers are the rows that each side "
      "has yet to cross, whether a chain is under way, and the ply. A move is read at its origin,"
      " in the plane of its direction. The last logit is a pass.";
  static constexpr int kBitPlanes = 9;
  static constexpr int kNumberPlanes = 4;
  void encode(Player viewer, Planes& planes) const {
    int plane = 0;
    const auto add = [&](const Holes& holes) {
      holes.for_each([&](int cell) { planes.set(plane, viewer == 0 ? cell : kCells - 1 - cell); });
      ++plane;
    };
    for (const Player player : {viewer, 1 - viewer}) {
      add(pieces_[player]);
      add(kGoals[player]);
      add(chain_ends(player));
    }
    add(kStar ^ occupied());
    add(movable(viewer));
    add(left_behind_);
    planes.set_number(0, static_cast<float>(rows_left_[viewer]) / kWholeRace);
    planes.set_number(1, static_cast<float>(rows_left_[1 - viewer]) / kWholeRace);
    planes.set_number(2, is_hopping());
    planes.set_number(3, static_cast<float>(ply()) / static_cast<float>(ply() + plies_left()));
  }
  // Counting backwards turns both the origin and the direction upside down.
  int logit(Action action) const {
    return turn_ == 0 || action == kPass ? action : kPass - 1 - action;
  }

 private:
  static constexpr int kNoHole = -1;

  bool is_hopping() const { return hopper_ != kNoHole; }
  Holes occupied() const { return pieces_[0] | pieces_[1]; }
  Holes free_holes() const { return kStar ^ occupied() ^ left_behind_; }
  Holes movable(Player player) const {
    return player == turn_ && is_hopping() ? Holes::of(hopper_) : pieces_[player];
  }

  int target_of(Action action) const {
    const int step = kSteps[action / kCells];
    const int next = action % kCells + step;
    return occupied().test(next) ? next + step : next;
  }

  Holes hops_from(const Holes& origins, const Holes& landings) const {
    Holes ends;
    for (const int step : kSteps) ends |= shifted(shifted(origins, step) & occupied(), step);
    return ends & landings;
  }

  Holes chain_ends(Player player) const {
    const Holes landings = player == turn_ ? free_holes() : kStar ^ occupied();
    Holes ends;
    for (Holes newest = movable(player); newest.any(); ends |= newest) {
      newest = hops_from(newest, landings ^ ends);
    }
    return ends;
  }

  std::array<Holes, 2> pieces_{kGoals[1], kGoals[0]};
  Holes left_behind_;     // the holes that this turn's chain has hopped from
  int hopper_ = kNoHole;  // where its piece stands now
  std::array<int, 2> rows_left_{kWholeRace, kWholeRace};
  Player turn_ = 0;  // the mover, or the winner
  bool won_ = false;
  bool adjudicated_;  // at the ply limit, whoever has fewer rows to go wins
};

Game make(GameRequest& request) {
  const bool adjudicated = request.choice("adjudicate", {"draw", "progress"}) == "progress";
  const double plies = request.real("plies", 2, 10000, kPlyLimit);
  if (plies != std::floor(plies)) request.refuse("plies must be a whole number");
  // Random games are all drawn, and teach nothing unless they go to whoever is ahead.
  constexpr int kLeastEasierPlies = 30;
  Variant easier;
  if (const int shorter = static_cast<int>(plies) / (adjudicated ? 2 : 1);
      shorter >= kLeastEasierPlies) {
    easier.options = {{"adjudicate", "progress"}, {"plies", std::to_string(shorter)}};
  }
  return {{.name = "ChineseCheckers",
           .max_actions = kPieces * kDirections,
           .max_plies = static_cast<int>(plies),
           .cyclic = !adjudicated,
           .easier = easier},
          ChineseCheckers(adjudicated),
          {.planes = {kGrid.width, kGrid.height, ChineseCheckers::kBitPlanes,
                      ChineseCheckers::kNumberPlanes},
           .policy_planes = kDirections,
           .extra_logits = 1,
           .symmetries = {kGrid.symmetry(Grid::kTranspose, {2, 4, 0, 5, 1, 3})}}};
}

const Registration kRegistration({
    .name = "ChineseCheckers",
    .forms = "ChineseCheckers",
    .rules = "Step and hop ten pieces across a star; the first to fill the far point wins.",
    .examples = {"ChineseCheckers"},
    .pattern = "ChineseCheckers",
    .make = make,
});

}  // namespace
}  // namespace polygames::chinese_checkers
