// Keeps a network equivariant, by giving tied weights one gradient.
#pragma once

#include <cstdint>
#include <span>

namespace polygames::network::training {

// Each `orbit_size` of the places are an orbit, whose values are all replaced by their mean. Throws
// std::invalid_argument for a place out of range.
void average_orbits(std::span<float> values, std::span<const int32_t> places, size_t orbit_size);

}  // namespace polygames::network::training
