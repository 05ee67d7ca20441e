#include "cpp/network/training/orbits.h"

#include "cpp/network/training/require.h"

namespace polygames::network::training {

void average_orbits(std::span<float> values, std::span<const int32_t> places, size_t orbit_size) {
  require(orbit_size > 0 && places.size() % orbit_size == 0, "the orbits must be whole");
  const float share = 1.0F / static_cast<float>(orbit_size);
  for (; !places.empty(); places = places.subspan(orbit_size)) {
    const auto orbit = places.first(orbit_size);
    float sum = 0;
    for (const int32_t place : orbit) {
      require(static_cast<size_t>(place) < values.size(), "a place is out of range");
      sum += values[place];
    }
    for (const int32_t place : orbit) values[place] = sum * share;
  }
}

}  // namespace polygames::network::training
