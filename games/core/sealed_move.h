// A move or an outcome in a form that no eye can read, such as ?5f3a9c0e21d4b786.
//
// It is a random number that picks one of the position's actions, in the order of their names:
// chance's by their odds, and a player's evenly. A program that has the rules can open it.
#pragma once

#include <string>
#include <string_view>

#include "games/core/state.h"

namespace polygames {

bool is_sealed(std::string_view move);
Action unseal(const State& state, std::string_view move);
std::string seal(const State& state, Action action, Rng& rng);
// Of chance's, drawn by its odds. It needs no position, and so tells nothing of one.
std::string sealed_outcome(Rng& rng);

}  // namespace polygames
