// Playouts that tell the dead stones of a finished game. They are slower than those of pure MCTS,
// and wiser: they answer an atari, kill a nakade, and do not throw a chain away.

#include "games/go/survival.h"

#include "games/core/errors.h"
#include "games/core/random.h"
#include "games/core/setup.h"
#include "games/go/goban.h"

namespace polygames::go {
namespace {

using Points = Bitboard<6>;
using Stones = Goban<Points>::Stones;

constexpr int kPlayoutPliesPerPoint = 3;

class Playout {
 public:
  Playout(const Goban<Points>& goban, const Stones& stones, Rng& rng)
      : goban_(goban), stones_(stones), rng_(rng) {}

  // The stones at its end.
  Stones finish(Player player) {
    for (int left = kPlayoutPliesPerPoint * goban_.grid().cells(), passes = 0;
         left > 0 && passes < 2; --left, player = 1 - player) {
      const bool moved = place_among(vital_, player) || place_among(urgent(), player) ||
                         place_among(empty(), player);
      passes = moved ? 0 : passes + 1;
      if (!moved) ko_ = vital_ = {};
    }
    return stones_;
  }

 private:
  Points empty() const { return goban_.empty(stones_); }

  // The last liberties of chains in atari: to capture, or to run.
  Points urgent() const {
    Points points;
    for (const Points& own : stones_) {
      for (Points left = own ^ goban_.plainly_safe(own, empty()); left.any();) {
        const Points chain = goban_.flood(Points::of(left.nth(0)), own);
        const Points liberties = goban_.neighbours(chain) & empty();
        if (liberties.count() == 1) points |= liberties;
        left ^= chain;
      }
    }
    return points;
  }

  bool place_among(Points points, Player player) {
    for (points = points & ~ko_; points.any();) {
      const int point = points.nth(rng_.below(points.count()));
      points ^= Points::of(point);
      const auto [captured, suicide] = goban_.effect_of(stones_, player, point);
      if (suicide || goban_.is_eye(stones_, player, point)) continue;
      if (!captured.any() && throws_chain_away(player, point)) continue;
      const bool is_ko = captured.count() == 1 && goban_.surrounds(stones_[1 - player], point);
      ko_ = is_ko ? captured : Points{};
      vital_ = captured.count() > 2 ? vital_points(captured) : Points{};
      stones_[player].set(point);
      stones_[1 - player] ^= captured;
      return true;
    }
    return false;
  }

  // Whether a stone there leaves its chain in atari, in a shape that gives its captor two eyes. In
  // a seki every move does.
  bool throws_chain_away(Player player, int point) const {
    const Points stone = Points::of(point);
    const Points chain = goban_.flood(stone, stones_[player] | stone);
    const Points liberties = goban_.neighbours(chain) & (empty() ^ stone);
    return liberties.count() < 2 && !vital_points(chain).any();
  }

  // Of a nakade: those next to all its other points, but for the far one of a square.
  Points vital_points(const Points& shape) const {
    Points vital;
    shape.for_each([&](int point) {
      const Points beside = goban_.adjacent(point) & shape;
      const Points others = shape ^ beside ^ Points::of(point);
      if (!others.any() ||
          (others.count() == 1 && (goban_.adjacent(others.nth(0)) & beside).count() == 2)) {
        vital.set(point);
      }
    });
    return vital;
  }

  const Goban<Points>& goban_;
  Stones stones_;
  Points ko_;
  Points vital_;  // of what was just captured
  Rng& rng_;
};

}  // namespace

std::vector<double> survival(int size, std::string_view position, int playouts) {
  if (size < kMinSize || size > kMaxSize) throw UserError("Go has no board of that size");
  const Goban<Points> goban(size);
  const Stones stones = goban.stones_of(Setup(position, size * size, "a Go"));
  std::vector<double> shares(goban.grid().cells());
  Rng rng(0);
  for (int i = 0; i < playouts; ++i) {
    const Stones last = Playout(goban, stones, rng).finish(i % 2);
    for (const Player player : {0, 1}) {
      const Points kept = stones[player] & (last[player] | goban.territory(last, player));
      kept.for_each([&](int point) { shares[point] += 1.0 / playouts; });
    }
  }
  return shares;
}

}  // namespace polygames::go
