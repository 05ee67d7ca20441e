#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "games/core/game.h"

namespace polygames {

// Holds a game and each of its encoders to the contract over seeded random games. Returns the first
// breach, with the moves that lead to it. `poll` is called before each ply, and may throw.
std::optional<std::string> find_breach(
    const Game& game, int games, uint64_t seed, const std::function<void()>& poll = [] {});

}  // namespace polygames
