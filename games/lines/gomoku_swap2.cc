// Tournament Gomoku. The first player sets out three stones, and the second takes a colour, or adds
// two more stones and leaves that choice to the first. Throughout, stones are black and white in
// turn, so this is a line game between the colours, with a record of who holds which.

#include "games/core/registry.h"
#include "games/lines/line_game.h"

namespace polygames::lines::gomoku_swap2 {
namespace {

constexpr Grid kGrid{15, 15};
constexpr Action kTakeBlack = kGrid.cells();
constexpr Action kTakeWhite = kTakeBlack + 1;
constexpr Action kAddTwo = kTakeBlack + 2;
constexpr int kNumberPlanes = 4;

class GomokuSwap2 final : public CopyableState<GomokuSwap2> {
 public:
  explicit GomokuSwap2(const LineGame& colours) : colours_(colours) {}

  Player mover() const override {
    if (in_opening()) return is_choosing() ? 1 - proposer_ : proposer_;
    return colours_.mover() == kNobody ? kNobody : seat_of(colours_.mover());
  }

  void add_actions(Actions& actions) const override {
    if (is_choosing()) {
      actions.insert(actions.end(), {kTakeBlack, kTakeWhite});
      if (proposer_ == 0) actions.push_back(kAddTwo);
    } else {
      colours_.add_actions(actions);
    }
  }

  void play(Action action) override {
    if (action < kTakeBlack) {
      colours_.play(action);
    } else if (action == kAddTwo) {
      proposer_ = 1;
    } else {
      black_seat_ = action == kTakeBlack ? 1 - proposer_ : proposer_;
    }
  }

  Returns result() const override { return by_seat(colours_.result()); }

  uint64_t hash() const override {
    return hash_of(colours_.hash(), black_seat_, in_opening() ? proposer_ : kNobody);
  }

  std::string action_name(Action action) const override {
    constexpr std::array kChoices{"black", "white", "two"};
    return action < kTakeBlack ? colours_.action_name(action) : kChoices[action - kTakeBlack];
  }

  Board board() const override {
    Board board = colours_.board();
    if (in_opening()) {
      board.notes = {"colours not chosen yet: black is shown as the first player's"};
      return board;
    }
    for (Board::Cell& cell : board.cells) {
      if (cell.owner >= 0) cell.owner = seat_of(cell.owner);
    }
    board.notes = {std::string("black: the ") + (black_seat_ == 0 ? "first" : "second") +
                   " player"};
    return board;
  }

  Returns playout(Rng& rng, Actions& scratch) override {
    while (in_opening()) apply(random_action(*this, rng, scratch));
    return by_seat(colours_.playout(rng, scratch));
  }

  static constexpr auto kEncoding =
      "The planes of the m,n,k-games, by colour. The numbers are the viewer's colour, whether the"
      " opening goes on, whether the second player proposes, and whether a colour is to be "
      "chosen. A stone is read at its cell, and the last three logits are the choices.";
  // Until colours are chosen, the viewer's is taken to be that of the next stone.
  void encode(Player viewer, Planes& planes) const {
    colours_.encode(in_opening() ? colours_.mover() : seat_of(viewer), planes);
    planes.set_number(1, in_opening());
    planes.set_number(2, in_opening() && proposer_ == 1);
    planes.set_number(3, is_choosing());
  }
  static int logit(Action action) { return action; }

 private:
  bool in_opening() const { return black_seat_ == kNobody; }
  bool is_choosing() const {
    return in_opening() && colours_.stones_placed() == (proposer_ == 0 ? 3 : 5);
  }
  // Also the colour of a seat.
  Player seat_of(int colour) const { return colour ^ black_seat_; }
  Returns by_seat(const Returns& by_colour) const {
    return {by_colour[seat_of(0)], by_colour[seat_of(1)]};
  }

  LineGame colours_;     // its player 0 is black
  Player proposer_ = 0;  // who sets out stones for the other to choose from
  Player black_seat_ = kNobody;
};

Game make(GameRequest& request) {
  const bool overline_wins = request.choice("overline", {"void", "wins"}) == "wins";
  const LineGame colours(
      {.grid = kGrid, .length = 5, .overline = overline_wins ? Overline::kWins : Overline::kVoid});
  EncoderInfo encoder = colours.encoder_info();
  encoder.planes.number_planes = kNumberPlanes;
  encoder.extra_logits = 3;
  return {{.name = "GomokuSwap2", .max_actions = kGrid.cells(), .max_plies = kGrid.cells() + 2},
          GomokuSwap2(colours),
          encoder};
}

const Registration kRegistration({
    .name = "GomokuSwap2",
    .forms = "GomokuSwap2, Swap2Gomoku, Gomoku",
    .rules = "Exactly five in a line win, on 15x15, after the Swap2 opening.",
    .examples = {"GomokuSwap2"},
    .pattern = "GomokuSwap2",
    .aliases = {{"Swap2Gomoku", "GomokuSwap2"}, {"Gomoku", "GomokuSwap2"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::lines::gomoku_swap2
