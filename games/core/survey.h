#pragma once

#include "games/core/game.h"

namespace polygames {

// How big a game is, from which defaults can follow without knowing its name.
struct Survey {
  double decisions = 0;  // moves by players in a random game
  double choices = 0;    // legal moves at each
  bool has_chance = false;
  double spread = 1;  // the standard deviation of a seat's return; 1 if none was seen to vary
};

// The means over some seeded random games. Rules in Python get fewer, or part of one, and so do any
// that would take longer than `seconds`.
Survey survey(const Game& game, double seconds);

}  // namespace polygames
