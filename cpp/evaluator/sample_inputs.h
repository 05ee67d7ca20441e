// Seeded positions in which a player is to move, for when there are no games to take them from.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// From random games.
std::vector<NetworkInput> random_inputs(const Game& game, const Encoder& encoder, size_t count);

// Gives the softmax of an input's legal logits.
using Policy = std::function<std::span<const float>(const NetworkInput&)>;

// Plays games in which each move is drawn from `policy`, until that has been asked `count` times.
void follow_policy(const Game& game, const Encoder& encoder, size_t count, const Policy& policy);

}  // namespace polygames
