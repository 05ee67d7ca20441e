#pragma once

#include <algorithm>

#include "games/core/game.h"

namespace polygames {

// What a position is worth. By seat, unless a comment says that it is counted from the mover.
struct Value {
  Returns returns{};
  float draw = 0;  // the chance that every return is zero

  static Value exact(const Returns& returns) { return {returns, returns == Returns{} ? 1.0f : 0}; }

  void add(const Value& other, float weight) {
    for (int i = 0; i < kMaxPlayers; ++i) returns[i] += weight * other.returns[i];
    draw += weight * other.draw;
  }

  // The same value with `seat` listed first, and the others in their order of play.
  Value counted_from(Player seat, int players) const {
    Value turned{.draw = draw};
    for (int i = 0; i < players; ++i, ++seat) {
      turned.returns[i] = returns[seat < players ? seat : seat - players];
    }
    return turned;
  }
  Value by_seat(Player mover, int players) const { return counted_from(players - mover, players); }
};

// A network's value head gives the logits of a win, a draw and a loss in a two-player zero-sum
// game, and otherwise a number for each player, counted from the mover.
inline int value_outputs(const GameInfo& game) {
  return game.is_two_player_zero_sum() ? 3 : game.players;
}

}  // namespace polygames
