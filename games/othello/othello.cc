// Othello. Black moves first; a player with no move passes, and the game ends when neither has one.

#include "games/core/errors.h"
#include "games/core/registry.h"
#include "games/core/setup.h"
#include "games/othello/features.h"

namespace polygames::othello {
namespace {

constexpr int kMaxSize = 16;

template <class Cells>
class Othello final : public CopyableState<Othello<Cells>> {
 public:
  explicit Othello(int size) : board_(size) {
    const int centre = grid().cell(size / 2 - 1, size / 2 - 1);
    discs_[0] = Cells::of(centre + 1) | Cells::of(centre + size);
    discs_[1] = Cells::of(centre) | Cells::of(centre + size + 1);
    give_turn_to(0);
  }

  Player mover() const override { return turn_; }

  void add_actions(Actions& actions) const override {
    moves_.for_each([&](int cell) { actions.push_back(cell); });
    if (!moves_.any()) actions.push_back(pass_action());
  }

  void play(Action action) override {
    if (action != pass_action()) {
      Cells& own = discs_[turn_];
      const Cells flipped = board_.flips(own, discs_[1 - turn_], action);
      own |= flipped | Cells::of(action);
      discs_[1 - turn_] ^= flipped;
    }
    give_turn_to(1 - turn_);
  }

  Returns result() const override {
    const int lead = discs_[0].count() - discs_[1].count();
    if (lead == 0) return win_for(kNobody);
    return win_for(lead > 0 ? 0 : 1);
  }

  uint64_t hash() const override { return hash_of(discs_, turn_); }

  std::string action_name(Action action) const override {
    return action == pass_action() ? "pass" : grid().name(action);
  }

  Board board() const override {
    Board board = grid().board(Grid::FirstRow::kTop);
    for (const Player player : {0, 1}) {
      discs_[player].for_each([&](int cell) { board.cells[cell].owner = player; });
    }
    board.notes = {"discs: " + std::to_string(discs_[0].count()) + " to " +
                   std::to_string(discs_[1].count())};
    board.ending = "on " + board.notes.front();
    return board;
  }

  // The cells from a1, b1, ... as X (Black), O or -, then a space and the side to move.
  void load(std::string_view text) override {
    const Setup setup(text, grid().cells(), "an Othello");
    const Cells centre = discs_[0] | discs_[1];
    for (const Player player : {0, 1}) {
      discs_[player] =
          Cells::where(grid().cells(), [&](int cell) { return setup.has(player, cell); });
    }
    if ((centre & empty()).any()) {
      throw UserError("impossible Othello position: one of the four centre cells is empty");
    }
    give_turn_to(setup.turn);
  }

  // The opening position with the colours exchanged, as a quarter turn leaves it.
  std::string turned_start() const {
    std::string text(grid().cells(), '-');
    discs_[0].for_each([&](int cell) { text[cell] = 'O'; });
    discs_[1].for_each([&](int cell) { text[cell] = 'X'; });
    return text + " X";
  }

  static constexpr auto kEncoding =
      "Each side's discs and moves, the empty cells, and whether their number is odd. A move is "
      "read at its cell, and the last logit is a pass.";
  static constexpr int kBitPlanes = 5;
  void encode(Player viewer, Planes& planes) const {
    planes.set(0, discs_[viewer]);
    planes.set(1, discs_[1 - viewer]);
    planes.set(2, moves_of(viewer));
    planes.set(3, moves_of(1 - viewer));
    planes.set(4, empty());
    planes.set_number(0, static_cast<float>(empty().count() % 2));
  }
  static int logit(Action action) { return action; }

  static constexpr FeatureInfo kFeatures = othello::kFeatures;
  void add_features(Player viewer, FeatureWriter& features) const {
    Features(board_, discs_[viewer], discs_[1 - viewer]).write(features);
  }

 private:
  const Grid& grid() const { return board_.grid; }
  Action pass_action() const { return grid().cells(); }
  Cells empty() const { return board_.all ^ discs_[0] ^ discs_[1]; }

  Cells moves_of(Player player) const { return board_.moves(discs_[player], discs_[1 - player]); }

  void give_turn_to(Player player) {
    moves_ = moves_of(player);
    turn_ = moves_.any() || moves_of(1 - player).any() ? player : kNobody;
  }

  Geometry<Cells> board_;
  std::array<Cells, 2> discs_{};
  Cells moves_;  // the mover's
  Player turn_ = 0;
};

template <class Cells>
Game make_with(int size) {
  const Grid grid{size, size};
  const Othello<Cells> start(size);
  std::vector<Symmetry> symmetries = grid.symmetries();
  const int centre = grid.cell(size / 2 - 1, size / 2 - 1);
  for (Symmetry& symmetry : symmetries) {
    const int image = symmetry.cells[centre];
    if (grid.row(image) != grid.column(image)) symmetry.start = start.turned_start();
  }
  return with_features({.name = "Othello" + std::to_string(size),
                        .max_actions = grid.cells() - 4,
                        .max_plies = 2 * (grid.cells() - 4),
                        .easier = of_size("Othello", easier_side(size) / 2 * 2)},
                       start,
                       {.planes = {size, size, Othello<Cells>::kBitPlanes, 1},
                        .extra_logits = 1,
                        .symmetries = symmetries});
}

Game make(GameRequest& request) {
  const int size = request.number(1, "size", {4, kMaxSize, 8});
  if (size % 2 != 0) request.refuse("the size must be even, from 4 to 16");
  return size <= 8 ? make_with<Bitboard<1>>(size) : make_with<Bitboard<4>>(size);
}

const Registration kRegistration({
    .name = "Othello",
    .forms = "OthelloN, ReversiN, OthelloOptN, ReversiOptN (N even, 4 to 16; 8 if left out)",
    .rules = "Outflank discs to flip them; the most discs win.",
    .examples = {"Othello8", "Othello6", "Othello10"},
    .pattern = R"((?:Othello|Reversi)(?:Opt)?(\d+)?)",
    .make = make,
});

}  // namespace
}  // namespace polygames::othello
