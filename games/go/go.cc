// Go, with Tromp-Taylor area scoring, positional superko and no suicide. Two passes in a row end
// the game, as does the ply limit; either way the board is scored as it stands, no stone being
// dead.

#include <cmath>
#include <sstream>

#include "games/core/errors.h"
#include "games/core/inline_list.h"
#include "games/core/registry.h"
#include "games/core/setup.h"
#include "games/go/goban.h"

namespace polygames::go {
namespace {

constexpr int kPliesPerPoint = 2;  // the ply limit, as in AlphaZero and OpenSpiel
constexpr double kUsualKomi = 7.5;

template <class Points>
class Go final : public CopyableState<Go<Points>> {
  using Stones = typename Goban<Points>::Stones;

 public:
  Go(int size, double komi) : goban_(std::make_shared<Goban<Points>>(size)), komi_(komi) {}

  Player mover() const override { return passes_ < 2 && this->plies_left() > 0 ? turn() : kNobody; }

  void add_actions(Actions& actions) const override {
    (empty() ^ forbidden()).for_each([&](int point) { actions.push_back(point); });
    actions.push_back(pass_action());
  }

  void play(Action action) override {
    if (action == pass_action()) {
      ++passes_;
      return;
    }
    const Points captured = goban_->effect_of(stones_, turn(), action).captured;
    place(stones_, turn(), action, captured);
    lost_[1 - turn()] |= captured;
    history_.add(hash_of(stones_));
    passes_ = 0;
  }

  bool may_end_with(Action action) const override { return passes_ > 0 && action == pass_action(); }

  Returns result() const override {
    const double lead = area(0).count() - area(1).count() - komi_;
    if (lead == 0) return win_for(kNobody);
    return win_for(lead > 0 ? 0 : 1);
  }

  uint64_t hash() const override {
    return hash_of(stones_, forbidden(), passes_, first_ == 0 ? this->ply() : ~this->ply());
  }

  std::string action_name(Action action) const override {
    return action == pass_action() ? "pass" : goban_->name(action);
  }

  Board board() const override {
    Board board = goban_->board(stones_);
    std::ostringstream score;
    score << "area: " << area(0).count() << " to " << area(1).count() << ", komi " << komi_;
    board.notes = {score.str()};
    board.ending = "on " + score.str();
    if (passes_ == 1) board.notes.emplace_back("the last move was a pass");
    if (passes_ > 0 || this->is_over()) {
      const double lead = area(0).count() - area(1).count() - komi_;
      score.str("");
      if (lead == 0) score << "The score is level";
      if (lead != 0) score << (lead > 0 ? "Black" : "White") << " leads by " << std::abs(lead);
      board.score = score.str() + ". Dead stones count as alive until they are captured.";
    }
    return board;
  }

  void load(std::string_view text) override {
    const Setup setup(text, goban_->grid().cells(), "a Go");
    stones_ = goban_->stones_of(setup);
    for (const Points& own : stones_) {
      if (goban_->flood(own & goban_->neighbours(empty()), own) != own) {
        throw UserError("impossible Go position: a chain has no liberty");
      }
    }
    first_ = setup.turn;
    history_.add(hash_of(stones_));
  }

  // Neither side fills its own eyes, or passes while it has another move. After the first move only
  // simple ko is kept: the ply limit ends the rare longer cycles.
  Returns playout(Rng& rng, Actions& vacant) override {
    vacant.clear();
    empty().for_each([&](int point) { vacant.push_back(point); });
    Points banned = forbidden();
    Player player = turn();
    for (int left = this->plies_left(); left > 0 && passes_ < 2; --left) {
      passes_ = place_at_random(player, vacant, banned, rng) ? 0 : passes_ + 1;
      player = 1 - player;
    }
    return result();
  }

  static constexpr auto kEncoding =
      "Each side's stones and its area as the board stands, the empty points, those of them that "
      "the mover may not take, and liberties. The numbers are the komi, the lead, whether the "
      "last move was a pass, whether a pass would win, and the ply. A move is read at its point, "
      "and the last logit is a pass.";
  static constexpr int kBitPlanes = 6 + Goban<Points>::kLibertyPlanes;
  static constexpr int kNumberPlanes = 5;
  void encode(Player viewer, Planes& planes) const {
    const Points own_area = area(viewer);
    const Points other_area = area(1 - viewer);
    planes.set(0, stones_[viewer]);
    planes.set(1, stones_[1 - viewer]);
    planes.set(2, own_area);
    planes.set(3, other_area);
    planes.set(4, empty());
    planes.set(5, forbidden());
    goban_->encode_liberties(stones_, 6, planes);

    const Grid& grid = goban_->grid();
    const double komi = viewer == 0 ? -komi_ : komi_;
    const double lead = own_area.count() - other_area.count() + komi;
    planes.set_number(0, std::tanh(komi / kUsualKomi));
    planes.set_number(1, std::tanh(lead / grid.width));
    planes.set_number(2, passes_ > 0 ? 1 : 0);
    planes.set_number(3, passes_ > 0 && lead > 0 ? 1 : 0);  // a pass would win
    planes.set_number(4, static_cast<float>(this->ply()) / (kPliesPerPoint * grid.cells()));
  }
  static int logit(Action action) { return action; }

 private:
  Player turn() const { return (first_ + this->ply()) % 2; }
  Action pass_action() const { return goban_->grid().cells(); }
  Points empty() const { return goban_->empty(stones_); }
  Points area(Player player) const { return stones_[player] | goban_->territory(stones_, player); }

  static void place(Stones& stones, Player player, int point, const Points& captured) {
    stones[player].set(point);
    stones[1 - player] ^= captured;
  }

  // The empty points that the mover may not take. A suicide has no empty point next to it, and a
  // board can come again only by a stone that goes where its colour has stood before.
  Points forbidden() const {
    Points points;
    if (mover() == kNobody) return points;
    const Points vacant = empty();
    const Points& lost = lost_[turn()];
    if (!(vacant & (~goban_->neighbours(vacant) | lost)).any()) return points;
    const Points& enemy = stones_[1 - turn()];
    const Points may_capture = goban_->neighbours(enemy ^ goban_->plainly_safe(enemy, vacant));
    const Points may_choke =
        ~goban_->neighbours(vacant | goban_->plainly_safe(stones_[turn()], vacant));
    (vacant & (may_choke | lost)).for_each([&](int point) {
      const auto [captured, suicide] = may_choke.test(point) || may_capture.test(point)
                                           ? goban_->effect_of(stones_, turn(), point)
                                           : typename Goban<Points>::Effect{};
      if (suicide || (lost.test(point) && repeats(point, captured))) points.set(point);
    });
    return points;
  }

  bool repeats(int point, const Points& captured) const {
    Stones next = stones_;
    place(next, turn(), point, captured);
    return history_.contains(hash_of(next));
  }

  // A playout's move; false if there is none. Keeps `vacant` listing the empty points, and leaves
  // in `banned` the ko that the other player may not retake.
  bool place_at_random(Player player, Actions& vacant, Points& banned, Rng& rng) {
    for (int untried = static_cast<int>(vacant.size()); untried > 0; --untried) {
      Action& slot = vacant[rng.below(untried)];
      const int point = slot;
      if (!banned.test(point) && !goban_->is_eye(stones_, player, point)) {
        const auto [captured, suicide] = goban_->effect_of(stones_, player, point);
        if (!suicide) {
          const bool ko = captured.count() == 1 && goban_->surrounds(stones_[1 - player], point);
          banned = ko ? captured : Points{};
          place(stones_, player, point, captured);
          slot = vacant.back();
          vacant.pop_back();
          captured.for_each([&](int freed) { vacant.push_back(freed); });
          return true;
        }
      }
      std::swap(slot, vacant[untried - 1]);
    }
    banned = {};
    return false;
  }

  std::shared_ptr<const Goban<Points>> goban_;
  double komi_;
  Stones stones_{};
  Stones lost_{};  // where each player has ever had a stone captured
  Player first_ = 0;
  int passes_ = 0;  // in a row
  // The hashes of earlier boards.
  InlineList<uint64_t, kPliesPerPoint * Points::kBits> history_;
};

template <class Points>
Game make_with(int size, double komi) {
  const Grid grid{size, size};
  return {{.name = "Go" + std::to_string(size),
           .max_actions = grid.cells() + 1,
           .max_plies = kPliesPerPoint * grid.cells(),
           .easier = of_size("Go", easier_side(size))},
          Go<Points>(size, komi),
          {.planes = {size, size, Go<Points>::kBitPlanes, Go<Points>::kNumberPlanes},
           .extra_logits = 1,
           .symmetries = grid.symmetries()}};
}

Game make(GameRequest& request) {
  constexpr int kMostPoints = kMaxSize * kMaxSize;
  const int size = request.number(1, "size", {kMinSize, kMaxSize, 9});
  const double komi = request.real("komi", -kMostPoints, kMostPoints, kUsualKomi);
  return size <= 11 ? make_with<Bitboard<2>>(size, komi) : make_with<Bitboard<6>>(size, komi);
}

const Registration kRegistration({
    .name = "Go",
    .forms = "GoN (N from 2 to 19; 9 if left out); option komi (7.5 by default)",
    .rules = "Surround stones to capture them; the larger area wins. Positional superko.",
    .examples = {"Go9", "Go5", "Go13"},
    .pattern = R"(Go(\d+)?)",
    .make = make,
});

}  // namespace
}  // namespace polygames::go
