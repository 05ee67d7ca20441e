#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cpp/search/value.h"

namespace polygames {

// A move at the root. Its value and proof are for the player who would make it.
struct Candidate {
  Action action = 0;
  float policy = 0;  // its share of the network's policy, as the search has improved that
  float prior = 0;
  uint64_t visits = 0;
  float value = 0;  // if it has visits or a proof
  bool proven = false;
  int proof_plies = 0;  // to the end of the game, the move included
  // The move and its principal variation, by name. Only with_variations fills it in.
  std::vector<std::string> line{};
};

struct SearchResult {
  std::vector<Candidate> candidates;  // none before the root is evaluated
  int choice = 0;                     // the index of the move to play
  Player mover = 0;
  Value value;
  uint64_t simulations = 0;  // the descents that it made
  size_t nodes = 0;
  int depth = 0;  // the last that alpha-beta has completed

  const Candidate& best() const { return candidates.at(choice); }
};

}  // namespace polygames
