// Checks what a caller gave.
#pragma once

#include <stdexcept>

namespace polygames::network::training {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace polygames::network::training
