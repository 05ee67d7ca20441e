// Wins, draws and losses that are certain, in one-player and two-player zero-sum games.
#pragma once

#include <span>

#include "cpp/search/tree.h"
#include "cpp/search/value.h"

namespace polygames {

// Of a finished game. A return between a loss, a draw and a win proves nothing.
Proof proof_of(const Returns& returns);

Value proven_value(Proof proof, int players);

// Marks `node` as proven if its children now prove it, and says whether they did.
bool prove(Node& node, std::span<const Node> children);

// The child that a proven node's mover should take: the quickest win, or the slowest loss.
int proven_choice(const Node& node, std::span<const Node> children);

}  // namespace polygames
