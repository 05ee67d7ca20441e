// NoGo. Stones are placed as in Go, but no move may capture or be a suicide, and there is no pass.
// A player with no move loses.

#include "games/core/registry.h"
#include "games/go/goban.h"

namespace polygames::go::nogo {
namespace {

template <class Points>
class NoGo final : public CopyableState<NoGo<Points>> {
 public:
  explicit NoGo(int size) : goban_(std::make_shared<Goban<Points>>(size)) {
    candidates_.fill(goban_->empty(stones_));
  }

  Player mover() const override { return candidates_[turn_].any() ? turn_ : kNobody; }

  void add_actions(Actions& actions) const override {
    moves_of(turn_).for_each([&](int point) { actions.push_back(point); });
  }

  void play(Action point) override {
    place(point);
    // One legal move is enough to show that the game goes on.
    Points& candidates = candidates_[turn_];
    while (candidates.any() && !is_legal(turn_, candidates.nth(0))) {
      candidates.reset(candidates.nth(0));
    }
  }

  Returns result() const override { return win_for(1 - turn_); }
  uint64_t hash() const override { return hash_of(stones_); }
  std::string action_name(Action point) const override { return goban_->name(point); }
  Board board() const override { return goban_->board(stones_); }

  Returns playout(Rng& rng, Actions& /*scratch*/) override {
    while (mover() != kNobody) {
      Points& candidates = candidates_[turn_];
      const int point = candidates.nth(rng.below(candidates.count()));
      if (is_legal(turn_, point)) {
        place(point);
      } else {
        candidates.reset(point);
      }
    }
    return result();
  }

  static constexpr auto kEncoding =
      "Each side's stones and moves, the empty points, and liberties. The game is a race for "
      "moves, so the numbers are the lead in moves, and whether those open to both are odd in "
      "number. A move is read at its point.";
  static constexpr int kBitPlanes = 5 + Goban<Points>::kLibertyPlanes;
  static constexpr int kNumberPlanes = 2;
  void encode(Player viewer, Planes& planes) const {
    const Points own_moves = moves_of(viewer);
    const Points other_moves = moves_of(1 - viewer);
    planes.set(0, stones_[viewer]);
    planes.set(1, stones_[1 - viewer]);
    planes.set(2, own_moves);
    planes.set(3, other_moves);
    planes.set(4, goban_->empty(stones_));
    goban_->encode_liberties(stones_, 5, planes);
    const auto lead = static_cast<float>(own_moves.count() - other_moves.count());
    planes.set_number(0, std::clamp(lead / goban_->grid().width, -1.0f, 1.0f));
    planes.set_number(1, static_cast<float>((own_moves & other_moves).count() % 2));
  }
  static int logit(Action point) { return point; }

 private:
  bool is_legal(Player player, int point) const {
    const auto [captured, suicide] = goban_->effect_of(stones_, player, point);
    return !suicide && !captured.any();
  }

  Points moves_of(Player player) const {
    Points moves;
    candidates_[player].for_each([&](int point) {
      if (is_legal(player, point)) moves.set(point);
    });
    return moves;
  }

  void place(int point) {
    stones_[turn_].set(point);
    for (Points& candidates : candidates_) candidates.reset(point);
    turn_ = 1 - turn_;
  }

  std::shared_ptr<const Goban<Points>> goban_;
  std::array<Points, 2> stones_{};
  // The points not yet found illegal for each player. No stone leaves, so they never come back.
  std::array<Points, 2> candidates_;
  Player turn_ = 0;
};

template <class Points>
Game make_with(int size) {
  const Grid grid{size, size};
  return {{.name = "NoGo" + std::to_string(size),
           .max_actions = grid.cells(),
           .max_plies = grid.cells() - 1,
           .easier = of_size("NoGo", easier_side(size))},
          NoGo<Points>(size),
          {.planes = {size, size, NoGo<Points>::kBitPlanes, NoGo<Points>::kNumberPlanes},
           .symmetries = grid.symmetries()}};
}

Game make(GameRequest& request) {
  const int size = request.number(1, "size", {kMinSize, kMaxSize, 9});
  return size <= 11 ? make_with<Bitboard<2>>(size) : make_with<Bitboard<6>>(size);
}

const Registration kRegistration({
    .name = "NoGo",
    .forms = "NoGoN (N from 2 to 19; 9 if left out), Tristannogo",
    .rules = "Go in which no move may capture or be a suicide; a player with no move loses.",
    .examples = {"NoGo9", "NoGo5"},
    .pattern = R"(NoGo(\d+)?)",
    .aliases = {{"Tristannogo", "NoGo9"}},
    .make = make,
});

}  // namespace
}  // namespace polygames::go::nogo
