// Minesweeper with no hidden layout: chance says what each opened cell holds, with the odds of a
// uniform draw from the layouts that fit the numbers shown. The first click is safe, the cells
// round a 0 open by themselves, a chance node each, and sure mines are flagged.

#include <cmath>
#include <numeric>

#include "games/core/registry.h"
#include "games/minesweeper/layouts.h"

namespace polygames::minesweeper {
namespace {

using Cells = Bitboard<kMaxCells / 64>;

// A move is a cell, and an outcome is cell * kContents + what it holds. Where the layouts cannot be
// counted the only outcome is this one, which ends the game undecided: no odds are ever guessed.
constexpr Action kAbandon = kMaxCells * kContents;

// Closer together where a good player's guesses lie.
constexpr std::array kRiskSteps{0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6};
constexpr double kRounding =
    1e-9;  // equal risks must look equal in whatever order they were summed
constexpr int kNumberBits = 4;

enum Plane : uint8_t {
  kOpen,
  kOpening,  // waiting on chance, or the mine that went off
  kFlagged,
  kSafe,
  kSafest,
  kRisks,                                 // above each of kRiskSteps
  kMissing = kRisks + kRiskSteps.size(),  // a number less its flags, in binary
  kBitPlanes = kMissing + kNumberBits,
};
enum Number : uint8_t { kLeastRisk, kUncertainty, kProgress, kNumberPlanes };

// Columns after z are aa, ab, ...
std::string cell_name(const Grid& grid, int cell) {
  const int column = grid.column(cell);
  return std::string(column / Grid::kMaxWidth, 'a') +
         static_cast<char>('a' + column % Grid::kMaxWidth) + std::to_string(grid.row(cell) + 1);
}

class Minesweeper final : public CopyableState<Minesweeper> {
 public:
  explicit Minesweeper(std::shared_ptr<const Field> field) : field_(std::move(field)) {
    shown_.fill(kCovered);
  }

  Player mover() const override {
    if (ending_ != Ending::kNone) return kNobody;
    return opening_.any() ? kChance : 0;
  }

  void add_actions(Actions& actions) const override {
    if (opening_.any()) {
      add_outcomes(actions);
      return;
    }
    const Risks& risks = find_risks(*field_, shown_);
    for (int cell = 0; cell < grid().cells(); ++cell) {
      if (shown_[cell] == kCovered && !is_flagged(risks, cell)) actions.push_back(cell);
    }
  }

  double probability(Action outcome, const Actions& /*outcomes*/) const override {
    if (outcome == kAbandon) return 1;
    const ContentCounts counts = possible_contents(outcome / kContents);
    return counts[outcome % kContents] / total(counts) / next_to_open().count();
  }

  Action draw_outcome(Rng& rng, Actions& scratch) const override {
    const Cells next = next_to_open();
    if (next.count() > 1) return State::draw_outcome(rng, scratch);
    const ContentCounts counts = possible_contents(next.nth(0));
    if (total(counts) == 0) return kAbandon;
    return next.nth(0) * kContents + rng.weighted(kContents, [&](int i) { return counts[i]; });
  }

  void play(Action action) override {
    if (!opening_.any()) {
      opening_.set(action);
    } else if (action == kAbandon) {
      ending_ = Ending::kAbandoned;
    } else if (action % kContents == kMine) {
      ending_ = Ending::kLost;
    } else {
      show(action / kContents, action % kContents);
    }
  }

  Returns result() const override {
    if (ending_ == Ending::kAbandoned) return {0};
    return {ending_ == Ending::kWon ? 1.0f : -1.0f};
  }

  uint64_t hash() const override {
    // The last cell opened matters only to the order of a cascade.
    const uint64_t phase = hash_of(opening_, ending_, opening_.any() ? last_opened_ : 0);
    return hash_bytes(phase, shown_.data(), grid().cells());
  }

  std::string action_name(Action action) const override {
    if (!opening_.any()) return cell_name(grid(), action);
    if (action == kAbandon) return "abandon";
    const int content = action % kContents;
    return cell_name(grid(), action / kContents) + "=" +
           (content == kMine ? "mine" : std::to_string(content));
  }

  Board board() const override {
    const Risks& risks = find_risks(*field_, shown_);
    Board board = grid().board(Grid::FirstRow::kTop);
    for (int cell = 0; cell < grid().cells(); ++cell) {
      Board::Cell& drawn = board.cells[cell];
      drawn.name = cell_name(grid(), cell);
      if (shown_[cell] != kCovered) drawn.piece = std::to_string(shown_[cell]);
      drawn.covered = shown_[cell] == kCovered && !opening_.test(cell);
      if (is_flagged(risks, cell)) drawn.piece = 'F';
      if (opening_.test(cell)) drawn.piece = ending_ == Ending::kLost ? '*' : '?';
    }
    board.ending = ending_ == Ending::kLost  ? "on a mine"
                   : opened_ == safe_cells() ? "with every safe cell open"
                                             : "";
    board.notes = {"mines: " + std::to_string(field_->mines) +
                   ", safe cells left: " + std::to_string(safe_cells() - opened_)};
    return board;
  }

  static constexpr auto kEncoding =
      "The open cells, the one being opened, those that must be mines, those that are safe and "
      "the safest; then the cells above each step of risk, and four planes for the bits of each "
      "number less its known mines. The numbers are the least risk, the uncertainty and the "
      "progress. A move is read at its cell.";
  void encode(Player /*viewer*/, Planes& planes) const {
    const Risks& risks = find_risks(*field_, shown_);
    planes.set(kOpening, opening_);
    for (int cell = 0; cell < grid().cells(); ++cell) {
      if (shown_[cell] == kCovered) continue;
      planes.set(kOpen, cell);
      int missing = shown_[cell];
      for (const int neighbour : field_->neighbours[cell]) missing -= is_flagged(risks, neighbour);
      for (int bit = 0; bit < kNumberBits; ++bit) {
        if ((missing >> bit & 1) != 0) planes.set(kMissing + bit, cell);
      }
    }
    planes.set_number(kProgress, static_cast<float>(opened_) / static_cast<float>(safe_cells()));
    if (risks.layouts > 0) encode_risks(risks, planes);
  }

  static int logit(Action cell) { return cell; }

 private:
  enum class Ending : uint8_t { kNone, kWon, kLost, kAbandoned };

  static double total(const ContentCounts& counts) {
    return std::accumulate(counts.begin(), counts.end(), 0.0);
  }
  static bool is_flagged(const Risks& risks, int cell) {
    return risks.layouts > 0 && risks.of_cell[cell] == 1;
  }

  const Grid& grid() const { return field_->grid; }
  int safe_cells() const { return grid().cells() - field_->mines; }

  ContentCounts possible_contents(int cell) const {
    ContentCounts counts = count_contents(*field_, shown_, cell);
    if (opened_ == 0) counts[kMine] = 0;
    return counts;
  }

  // A cascade goes on at the cell nearest the last, and then nearest the centre; chance breaks the
  // few ties. Any order gives the same odds, but one fixed by cell number would have no symmetry,
  // and a random one would spread a search over many paths to one position.
  Cells next_to_open() const {
    const auto distance = [&](int cell, int twice_x, int twice_y) {
      const int dx = 2 * grid().column(cell) - twice_x;
      const int dy = 2 * grid().row(cell) - twice_y;
      return dx * dx + dy * dy;
    };
    Cells nearest;
    std::pair<int, int> least;
    opening_.for_each([&](int cell) {
      const std::pair distances{
          distance(cell, 2 * grid().column(last_opened_), 2 * grid().row(last_opened_)),
          distance(cell, grid().width - 1, grid().height - 1)};
      if (!nearest.any() || distances < least) {
        nearest = {};
        least = distances;
      }
      if (distances == least) nearest.set(cell);
    });
    return nearest;
  }

  void add_outcomes(Actions& outcomes) const {
    const size_t before = outcomes.size();
    bool counted = true;
    next_to_open().for_each([&](int cell) {
      const ContentCounts counts = possible_contents(cell);
      counted = counted && total(counts) > 0;
      for (int content = 0; content < kContents; ++content) {
        if (counts[content] > 0) outcomes.push_back(cell * kContents + content);
      }
    });
    if (counted) return;
    outcomes.resize(before);
    outcomes.push_back(kAbandon);
  }

  void show(int cell, int number) {
    shown_[cell] = static_cast<uint8_t>(number);
    opening_.reset(cell);
    last_opened_ = cell;
    if (++opened_ == safe_cells()) ending_ = Ending::kWon;
    if (number != 0) return;
    for (const int neighbour : field_->neighbours[cell]) {
      if (shown_[neighbour] == kCovered) opening_.set(neighbour);
    }
  }

  void encode_risks(const Risks& risks, Planes& planes) const {
    const auto risk = [&](int cell) { return opened_ == 0 ? 0 : risks.of_cell[cell]; };
    const Cells covered =
        Cells::where(grid().cells(), [&](int cell) { return shown_[cell] == kCovered; });
    double least = 1;
    covered.for_each([&](int cell) { least = std::min(least, risk(cell)); });
    covered.for_each([&](int cell) {
      if (risk(cell) == 1) planes.set(kFlagged, cell);
      if (risk(cell) == 0) planes.set(kSafe, cell);
      if (risk(cell) < 1 && risk(cell) <= least + kRounding) planes.set(kSafest, cell);
      for (int step = 0; step < std::ssize(kRiskSteps); ++step) {
        if (risk(cell) > kRiskSteps[step] + kRounding) planes.set(kRisks + step, cell);
      }
    });
    planes.set_number(kLeastRisk, static_cast<float>(least));
    planes.set_number(kUncertainty, static_cast<float>(std::log2(risks.layouts) / grid().cells()));
  }

  std::shared_ptr<const Field> field_;
  Shown shown_{};
  Cells opening_;  // the cell clicked, or those round a 0, until chance has shown them
  int opened_ = 0;
  int last_opened_ = 0;
  Ending ending_ = Ending::kNone;
};

Game make(GameRequest& request) {
  const Grid grid{request.number(1, "width", {1, kMaxWidth}),
                  request.number(2, "height", {1, kMaxHeight})};
  if (grid.cells() == 1) request.refuse("the board needs two cells or more");
  const int mines = request.number(3, "number of mines", {1, grid.cells() - 1});
  prepare_to_count();
  // Cells that tie in a cascade lie on a circle, so at most two in a row.
  const int most_outcomes = 2 * grid.height * kContents;
  return {{.name = "Minesweeper_" + std::to_string(grid.width) + "_" + std::to_string(grid.height) +
                   "_" + std::to_string(mines),
           .players = 1,
           .zero_sum = false,
           .max_actions = std::max(grid.cells(), most_outcomes),
           .max_plies = 2 * (grid.cells() - mines)},
          Minesweeper(std::make_shared<const Field>(grid, mines)),
          {.planes = {grid.width, grid.height, kBitPlanes, kNumberPlanes},
           .symmetries = grid.symmetries()}};
}

const Registration kRegistration({
    .name = "Minesweeper",
    .forms = "Minesweeper_W_H_M (W wide, up to 32; H high, up to 16; M mines)",
    .rules = "Alone, open every cell that has no mine; a number counts the mines round it.",
    .examples = {"Minesweeper_9_9_10", "Minesweeper_4_4_4", "Minesweeper_7_3_10",
                 "Minesweeper_30_16_99"},
    .pattern = R"(Minesweeper_(\d+)_(\d+)_(\d+))",
    .make = make,
});

}  // namespace
}  // namespace polygames::minesweeper
