// Dice shogi: Minishogi in which a die, rolled before each move, names the file that the move must
// end on. A six frees the choice, and so does a file with no legal move. Mate and repetition take
// no account of the die.

#include "games/core/registry.h"
#include "games/shogi/minishogi.h"

namespace polygames::shogi::dice_shogi {
namespace {

constexpr int kSides = 6;

class DiceShogi final : public CopyableState<DiceShogi> {
 public:
  Player mover() const override {
    return rolled() || shogi_.mover() == kNobody ? shogi_.mover() : kChance;
  }

  void add_actions(Actions& actions) const override {
    if (rolled()) {
      shogi_.diagram().add_moves(actions, goals_);
    } else {
      for (int roll = 1; roll <= kSides; ++roll) actions.push_back(roll);
    }
  }

  Action draw_outcome(Rng& rng, Actions& /*scratch*/) const override {
    return 1 + rng.below(kSides);
  }

  void play(Action action) override {
    if (rolled()) {
      shogi_.play(action);
      roll_ = 0;
      goals_ = {};
    } else {
      roll_ = action;
      goals_ = roll_ == kSides ? kAllCells : column_cells(kGrid.width - roll_);
      if (!shogi_.diagram().can_move(goals_)) goals_ = kAllCells;
    }
  }

  Returns result() const override { return shogi_.result(); }
  // Rolls that free the choice lead to the same position.
  uint64_t hash() const override { return hash_of(shogi_.hash(), goals_); }

  std::string action_name(Action action) const override {
    return rolled() ? shogi_.action_name(action) : std::to_string(action);
  }

  Board board() const override {
    Board board = shogi_.board();
    if (rolled()) {
      board.notes.push_back("die: " + std::to_string(roll_) +
                            (goals_ == kAllCells ? " (any move)" : ""));
    }
    return board;
  }

  // The die is still to be rolled.
  void load(std::string_view text) override { shogi_.load(text); }

  // Minishogi's planes, then the cells that the die allows: none before it is rolled.
  void encode(Player viewer, Planes& planes) const {
    shogi_.encode(viewer, planes);
    const int plane = planes.shape().bit_planes - 1;
    goals_.for_each([&](int cell) { planes.set(plane, seen_by(viewer, cell)); });
  }
  int logit(Action action) const { return shogi_.logit(action); }

 private:
  bool rolled() const { return roll_ != 0; }

  int roll_ = 0;
  Cells goals_;
  Shogi shogi_ = minishogi_start();
};

Game make(GameRequest& /*request*/) {
  EncoderInfo encoder = minishogi_encoder_info();
  ++encoder.planes.bit_planes;
  return {{.name = "DiceShogi",
           .max_actions = kMostMinishogiMoves,
           .max_plies = 2 * kMaxPlies,
           .cyclic = true},
          DiceShogi(),
          encoder};
}

const Registration kRegistration({
    .name = "DiceShogi",
    .forms = "DiceShogi",
    .rules = "Minishogi in which a die names the file to move to; a six frees the choice.",
    .examples = {"DiceShogi"},
    .pattern = "DiceShogi",
    .make = make,
});

}  // namespace
}  // namespace polygames::shogi::dice_shogi
