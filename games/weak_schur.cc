// The weak Schur problem as a game for one: put 1, 2, 3, ... into K sets for as long as no set
// holds two different numbers and their sum.

#include "games/core/grid.h"
#include "games/core/registry.h"
#include "games/first_use_order.h"

namespace polygames::weak_schur {
namespace {

constexpr int kMaxSets = 12;
constexpr int kMaxGoal = 50000;

// Inside a state the sets go by row: their order of first use. Positions that differ only in how
// the sets are numbered then look the same, which leaves no symmetry to list.
using Rows = uint16_t;  // a bit for each

// Two rules of thumb for the next number's row, given those that may take it, those in use and the
// last number's. A bad move may tell only dozens of numbers later, too far for a network to
// work out, so the planes tell it how far each rule would get after each move.
using Habit = Rows (*)(Rows open, Rows used, Rows last);
constexpr Rows oldest(Rows rows) { return rows & -rows; }
constexpr Rows newest_set(Rows open, Rows used, Rows /*last*/) {
  return (open & used) != 0 ? std::bit_floor<Rows>(open & used) : oldest(open);
}
constexpr Rows same_set(Rows open, Rows /*used*/, Rows last) {
  return (open & last) != 0 ? last : oldest(open);
}
constexpr std::array<Habit, 2> kHabits{newest_set, same_set};

// Bars from the `chosen` row the sums of a number with its members, `addends`. Both spans are by
// distance: from 0, and from the number.
void bar_sums(Rows chosen, std::span<const Rows> addends, std::span<Rows> sums) {
  for (size_t i = 1; i < std::min(addends.size(), sums.size()); ++i) {
    sums[i] &= ~(addends[i] & chosen);
  }
}

// The planes have a row for each set, and run along the distance d from the next number n. Putting
// n in a set that holds d bars n + d from it, so cause and effect meet in one cell. A column takes
// several distances, a plane each: the board is smaller, and the policy, which is read in the first
// column, sees further.
constexpr int kDistancesPerColumn = 4;
constexpr int kMaxColumns = 64;
constexpr int kHorizon = kMaxColumns * kDistancesPerColumn;

enum Plane : uint8_t {
  kHolds = 0,                                     // the set holds d
  kTakes = kHolds + kDistancesPerColumn,          // it may take n + d
  kAloneTakes = kTakes + kDistancesPerColumn,     // and no other set may
  kTookLast = kAloneTakes + kDistancesPerColumn,  // whole rows from here on
  kGetsFurthest,  // for each habit: no other move gets further by it
  kBitPlanes = kGetsFurthest + kHabits.size(),
};
enum Number : uint8_t { kPlaced, kForecasts, kNumberPlanes = kForecasts + kHabits.size() };

class WeakSchur final : public CopyableState<WeakSchur> {
 public:
  WeakSchur(int sets, int goal)
      : grid_{std::min(goal / kDistancesPerColumn + 1, kMaxColumns), sets},
        goal_(goal),
        homes_(goal + 2, static_cast<Rows>((1 << sets) - 1)) {
    homes_.front() = homes_.back() = 0;
  }

  Player mover() const override { return homes_[next_] != 0 ? 0 : kNobody; }

  void add_actions(Actions& actions) const override {
    for (int set = 0; set < sets(); ++set) {
      if (is_home(next_, order_.rank(set))) actions.push_back(set);
    }
  }

  void play(Action set) override {
    order_.use(set);
    const Rows chosen = only(order_.rank(set));
    bar_sums(chosen, std::span(homes_).first(next_), std::span(homes_).subspan(next_));
    homes_[next_++] = chosen;
    used_ |= chosen;
    hash_ = hash_of(hash_, set);
  }

  Returns result() const override { return {2 * share(placed()) - 1}; }
  uint64_t hash() const override { return hash_; }
  std::string action_name(Action set) const override { return std::to_string(set + 1); }

  // The numbers in rows, each marked with its set, as far as the row of the next one.
  Board board() const override {
    constexpr int kRowLength = 20;
    const Grid table{kRowLength, placed() / kRowLength + 1};
    Board board;
    for (int number = 1; number <= std::min(goal_, table.cells()); ++number) {
      board.cells.push_back({.name = 'n' + std::to_string(number),
                             .x = static_cast<float>(table.column(number - 1)),
                             .y = static_cast<float>(table.row(number - 1))});
    }
    for (int set = 0; set < sets(); ++set) {
      const int row = order_.rank(set);
      for (int number = 1; number < next_; ++number) {
        if (holds(row, number)) board.cells[number - 1].piece = action_name(set);
      }
      board.notes.push_back("set " + action_name(set) + ":" + members_text(row));
    }
    board.notes.push_back("placed: " + std::to_string(placed()) + " of " + std::to_string(goal_));
    return board;
  }

  PlaneShape shape() const { return {grid_.width, grid_.height, kBitPlanes, kNumberPlanes}; }

  static constexpr auto kEncoding =
      "A row for each set, and distances from the next number along the columns and planes: those"
      " that a set holds, those that it may take, and those that it alone may take. Then the set "
      "that took the last number, and those that get furthest by each simple habit. The numbers "
      "are the progress and each habit's forecast. A move is read in the first column of its "
      "set's row.";
  void encode(Player /*viewer*/, Planes& planes) const {
    planes.set_number(kPlaced, share(placed()));
    for (int row = 0; row < sets(); ++row) {
      encode_distances(row, planes);
      if (is_home(placed(), row)) fill_row(kTookLast, row, planes);
    }
    for (int habit = 0; habit < std::ssize(kHabits); ++habit) {
      std::array<int, kMaxSets> forecasts{};
      for (int row = 0; row < sets(); ++row) {
        // Whichever empty set is chosen, it takes the first free row.
        const int taken = std::min(row, std::popcount(used_));
        if (is_home(next_, row)) forecasts[row] = forecast(taken, kHabits[habit]);
      }
      const int furthest = std::max(placed(), std::ranges::max(forecasts));
      for (int row = 0; row < sets(); ++row) {
        if (forecasts[row] == furthest) fill_row(kGetsFurthest + habit, row, planes);
      }
      planes.set_number(kForecasts + habit, share(furthest));
    }
  }

  int logit(Action set) const { return grid_.cell(0, order_.rank(set)); }

 private:
  static Rows only(int row) { return static_cast<Rows>(1 << row); }
  int sets() const { return grid_.height; }
  int placed() const { return next_ - 1; }
  float share(int number) const { return static_cast<float>(number) / static_cast<float>(goal_); }
  bool is_home(int number, int row) const { return (homes_[number] & only(row)) != 0; }
  bool holds(int row, int number) const { return number < next_ && is_home(number, row); }

  // The last number placed, within the horizon, if the next goes in `row` and the rest by habit.
  int forecast(int row, Habit habit) const {
    const int count = std::min(kHorizon, goal_ - placed());
    std::array<Rows, kHorizon> addends{};
    std::array<Rows, kHorizon> ahead{};
    std::copy_n(homes_.begin(), count, addends.begin());
    std::copy_n(homes_.begin() + next_, count, ahead.begin());
    Rows chosen = only(row);
    Rows used = used_;
    int distance = 0;
    for (; distance < count && ahead[distance] != 0; ++distance) {
      const int number = next_ + distance;
      if (distance > 0) chosen = habit(ahead[distance], used, chosen);
      bar_sums(chosen, std::span(addends).first(std::min(number, count)),
               std::span(ahead).subspan(distance, count - distance));
      if (number < count) addends[number] = chosen;
      used |= chosen;
    }
    return placed() + distance;
  }

  void fill_row(int plane, int row, Planes& planes) const {
    for (int column = 0; column < grid_.width; ++column) planes.set(plane, grid_.cell(column, row));
  }

  void encode_distances(int row, Planes& planes) const {
    for (int distance = 0; distance < grid_.width * kDistancesPerColumn; ++distance) {
      const int cell = grid_.cell(distance / kDistancesPerColumn, row);
      const int part = distance % kDistancesPerColumn;
      const int number = next_ + distance;
      if (holds(row, distance)) planes.set(kHolds + part, cell);
      if (number > goal_ || !is_home(number, row)) continue;
      planes.set(kTakes + part, cell);
      if (homes_[number] == only(row)) planes.set(kAloneTakes + part, cell);
    }
  }

  // Such as " 3 5-7 19".
  std::string members_text(int row) const {
    std::string text;
    for (int number = 1; number < next_; ++number) {
      if (!holds(row, number)) continue;
      if (!holds(row, number - 1)) {
        text += ' ' + std::to_string(number);
      } else if (!holds(row, number + 1)) {
        text += '-' + std::to_string(number);
      }
    }
    return text;
  }

  Grid grid_;  // of the planes
  int goal_;
  int next_ = 1;
  // By number: the row that it is in or, from next_ on, those that may take it. None for 0 and for
  // the number after the goal. Its size is fixed, so assigning does not allocate.
  std::vector<Rows> homes_;
  Rows used_ = 0;
  FirstUseOrder<kMaxSets> order_;
  uint64_t hash_ = 0;
};

Game make(GameRequest& request) {
  const int sets = request.number(1, "number of sets", {1, kMaxSets});
  const int goal = request.number(2, "last number", {1, kMaxGoal});
  const WeakSchur start(sets, goal);
  return {{.name = "WeakSchur_" + std::to_string(sets) + "_" + std::to_string(goal),
           .players = 1,
           .zero_sum = false,
           .max_actions = sets,
           .max_plies = goal},
          start,
          {.planes = start.shape()}};
}

const Registration kRegistration({
    .name = "WeakSchur",
    .forms = "WeakSchur_K_N (K sets, up to 12; numbers to N, up to 50000), ImpossibleSchur, "
             "WalkerSchur, FabienSchur, Arpad7Schur, Arpad8Schur, Arpad9Schur",
    .rules = "Alone, put 1, 2, ... into sets; none may hold two different numbers and their sum.",
    .examples = {"WeakSchur_3_23", "WeakSchur_4_66", "WeakSchur_5_197"},
    .pattern = R"(WeakSchur_(\d+)_(\d+))",
    .aliases = {{"ImpossibleSchur", "WeakSchur_3_70"},
                {"WalkerSchur", "WeakSchur_5_197"},
                {"FabienSchur", "WeakSchur_6_583"},
                {"Arpad7Schur", "WeakSchur_7_1737"},
                {"Arpad8Schur", "WeakSchur_8_5197"},
                {"Arpad9Schur", "WeakSchur_9_15315"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::weak_schur
