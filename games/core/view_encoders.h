// Encoders for a game that hides information, made from the one that gives a seat's present view.
#pragma once

#include <memory>

#include "games/core/encoder.h"

namespace polygames {

// The view, and for each of its planes one more with the seat's Memory.
std::shared_ptr<const Encoder> with_memory(const std::shared_ptr<const Encoder>& view);

// The views of the other seats, in their order of play: see Game::secrets.
std::shared_ptr<const Encoder> others_views(const std::shared_ptr<const Encoder>& view,
                                            int players);

}  // namespace polygames
