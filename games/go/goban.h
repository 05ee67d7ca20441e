#pragma once

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "games/core/bitboard.h"
#include "games/core/grid.h"
#include "games/core/setup.h"

namespace polygames::go {

inline constexpr int kMinSize = 2;
inline constexpr int kMaxSize = 19;

// Of four words, bit by bit.
inline constexpr auto kAny = [](auto a, auto b, auto c, auto d) { return a | b | c | d; };
inline constexpr auto kAtLeastTwo = [](auto a, auto b, auto c, auto d) {
  return (a & b) | (c & d) | ((a | b) & (c | d));
};
inline constexpr auto kAtLeastThree = [](auto a, auto b, auto c, auto d) {
  return (a & b & (c | d)) | (c & d & (a | b));
};
inline constexpr auto kAllFour = [](auto a, auto b, auto c, auto d) { return a & b & c & d; };

// A square Go board, and all that follows from where the stones stand on it: chains, liberties,
// captures and territory. These are found by flooding when they are asked for, so that a state
// need hold nothing but its stones.
template <class Points>
class Goban {
 public:
  using Stones = std::array<Points, 2>;  // each player's

  explicit Goban(int size)
      : grid_{size, size},
        all_(where([](int, int) { return true; })),
        after_first_column_(where([](int column, int) { return column > 0; })),
        before_last_column_(where([size](int column, int) { return column < size - 1; })) {
    for (int point = 0; point < grid_.cells(); ++point) {
      adjacent_.push_back(neighbours(Points::of(point)));
      diagonal_.push_back(where([&](int column, int row) {
        return std::abs(column - grid_.column(point)) == 1 && std::abs(row - grid_.row(point)) == 1;
      }));
    }
  }

  const Grid& grid() const { return grid_; }
  Points empty(const Stones& stones) const { return all_ ^ stones[0] ^ stones[1]; }
  const Points& adjacent(int point) const { return adjacent_[point]; }
  const Points& diagonal(int point) const { return diagonal_[point]; }

  // The points for which `predicate(column, row)` holds.
  template <class Predicate>
  Points where(Predicate predicate) const {
    return Points::where(
        grid_.cells(), [&](int point) { return predicate(grid_.column(point), grid_.row(point)); });
  }

  Stones stones_of(const Setup& setup) const {
    const auto of = [&](Player player) {
      return where([&](int column, int row) {
        return setup.has(player, grid_.cell(column, grid_.height - 1 - row));
      });
    };
    return {of(0), of(1)};
  }

  bool surrounds(const Points& own, int point) const { return !(adjacent(point) & ~own).any(); }

  // An eye is false if the enemy holds half of its diagonal points.
  bool is_eye(const Stones& stones, Player player, int point) const {
    return surrounds(stones[player], point) &&
           2 * (diagonal(point) & stones[1 - player]).count() < diagonal(point).count();
  }

  // The points next to any of `points`. Most of the time goes here, and on large boards one pass
  // over the words is much faster than four shifts of the whole bitboard.
  [[gnu::always_inline]] Points neighbours(const Points& points) const {
    return from_sides(points, kAny);
  }

  // Those of `stones` whose chains plainly have two liberties, as one of their stones has.
  Points plainly_safe(const Points& stones, const Points& vacant) const {
    return flood(stones & from_sides(vacant, kAtLeastTwo), stones);
  }

  // `seed`, and all of `points` that a path through them joins to it.
  Points flood(Points seed, const Points& points) const {
    for (Points before; before != seed;) {
      before = seed;
      seed |= neighbours(seed) & points;
    }
    return seed;
  }

  struct Effect {
    Points captured;
    bool suicide;
  };
  // What a stone of `player` on an empty point would do.
  Effect effect_of(const Stones& stones, Player player, int point) const {
    const Points stone = Points::of(point);
    const Points breathing = neighbours(empty(stones) ^ stone);
    const Points& enemy = stones[1 - player];
    const Points captured = smothered(enemy, adjacent(point) & enemy, breathing);
    return {captured, !captured.any() && smothered(stones[player] | stone, stone, breathing).any()};
  }

  // The empty points from which only `player`'s stones can be reached.
  Points territory(const Stones& stones, Player player) const {
    const Points vacant = empty(stones);
    return flood(stones[player], vacant) & vacant & ~flood(stones[1 - player], vacant);
  }

  // Sets three planes from `first`: the stones whose chains have one, two and three liberties.
  static constexpr int kLibertyPlanes = 3;
  void encode_liberties(const Stones& stones, int first, Planes& planes) const {
    const Points vacant = empty(stones);
    std::array<Points, kLibertyPlanes> by_liberties{};
    // Most chains are single stones, whose liberties are counted for all at once.
    const Points one = neighbours(vacant);
    const Points two = from_sides(vacant, kAtLeastTwo);
    const Points three = from_sides(vacant, kAtLeastThree);
    const Points four = from_sides(vacant, kAllFour);
    for (const Points& own : stones) {
      Points left = own & neighbours(own);
      const Points single = own ^ left;
      by_liberties[0] |= single & (one ^ two);
      by_liberties[1] |= single & (two ^ three);
      by_liberties[2] |= single & (three ^ four);
      while (left.any()) {
        const Points chain = flood(Points::of(left.nth(0)), left);
        const int liberties = (neighbours(chain) & vacant).count();
        if (liberties <= kLibertyPlanes) by_liberties[liberties - 1] |= chain;
        left ^= chain;
      }
    }
    for (int i = 0; i < kLibertyPlanes; ++i) planes.set(first + i, by_liberties[i]);
  }

  // As in GTP, whose columns leave out the letter i.
  std::string name(int point) const {
    std::string name = grid_.name(point);
    if (name[0] >= 'i') ++name[0];
    return name;
  }

  Board board(const Stones& stones) const {
    Board board = grid_.board(Grid::FirstRow::kBottom);
    board.shape = Board::Shape::kPoint;
    for (int point = 0; point < grid_.cells(); ++point) board.cells[point].name = name(point);
    for (const Player player : {0, 1}) {
      stones[player].for_each([&](int point) { board.cells[point].owner = player; });
    }
    const auto last = static_cast<float>(grid_.width - 1);
    for (int line = 0; line < grid_.width; ++line) {
      const auto at = static_cast<float>(line);
      board.lines.push_back({0, at, last, at});
      board.lines.push_back({at, 0, at, last});
    }
    return board;
  }

 private:
  // For each point, `combine` of whether each of its four neighbours is among `points`.
  template <class Combine>
  [[gnu::always_inline]] Points from_sides(const Points& points, Combine combine) const {
    const int width = grid_.width;
    Points around;
    for (size_t i = 0; i < points.words.size(); ++i) {
      const uint64_t word = points.words[i];
      const uint64_t below = i > 0 ? points.words[i - 1] : 0;
      const uint64_t above = i + 1 < points.words.size() ? points.words[i + 1] : 0;
      const uint64_t left = (word >> 1 | above << 63) & before_last_column_.words[i];
      const uint64_t right = (word << 1 | below >> 63) & after_first_column_.words[i];
      const uint64_t down = word >> width | above << (64 - width);
      const uint64_t up = word << width | below >> (64 - width);
      around.words[i] = combine(left, right, down, up & all_.words[i]);
    }
    return around;
  }

  // The chains of `stones` that have no liberty, given that each such chain holds one of the
  // `suspects`. Air spreads in from the `breathing` points, and most often reaches them at once.
  Points smothered(const Points& stones, const Points& suspects, const Points& breathing) const {
    for (Points alive = stones & breathing; (suspects & ~alive).any();) {
      const Points reached = neighbours(alive) & stones & ~alive;
      if (!reached.any()) return stones ^ alive;
      alive |= reached;
    }
    return {};
  }

  Grid grid_;
  Points all_;
  Points after_first_column_;
  Points before_last_column_;
  std::vector<Points> adjacent_;
  std::vector<Points> diagonal_;
};

}  // namespace polygames::go
