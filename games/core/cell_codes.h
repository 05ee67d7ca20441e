// Eight planes of 64 cells, as a word for each plane or as a byte for each cell. To handle a cell's
// bits together is several times quicker than to visit each that is set.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace polygames {

inline constexpr int kPlanesInCode = 8;

using PlaneWords = std::array<uint64_t, kPlanesInCode>;
using CellCodes = std::array<uint8_t, 64>;  // the first plane is the lowest bit

// Transposes the matrices whose rows are the words, and whose columns are eight runs of kBits.
template <int kBits, int kStep = 1>
constexpr void transpose(PlaneWords& words) {
  constexpr int kShift = kBits * kStep;
  constexpr uint64_t kLowerHalves = ~uint64_t{0} / ((uint64_t{1} << kShift) + 1);
  for (int first = 0; first < kPlanesInCode; first += 2 * kStep) {
    for (int i = first; i < first + kStep; ++i) {
      const uint64_t differences = (words[i] >> kShift ^ words[i + kStep]) & kLowerHalves;
      words[i] ^= differences << kShift;
      words[i + kStep] ^= differences;
    }
  }
  if constexpr (2 * kStep < kPlanesInCode) transpose<kBits, 2 * kStep>(words);
}

inline CellCodes codes_of(PlaneWords words) {
  transpose<1>(words);
  transpose<8>(words);
  return std::bit_cast<CellCodes>(words);
}

inline PlaneWords words_of(const CellCodes& codes) {
  auto words = std::bit_cast<PlaneWords>(codes);
  transpose<8>(words);
  transpose<1>(words);
  return words;
}

}  // namespace polygames
