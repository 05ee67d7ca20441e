#pragma once

#include "cpp/alphabeta/negamax.h"
#include "cpp/selfplay/record.h"

namespace polygames {

// Keeps a sample of the positions within one game's alpha-beta searches, to train on as TreeStrap
// does (Veness et al., 2009). The deeper a node was searched, the likelier it is kept.
class InnerNodes {
 public:
  // It keeps about `count` of each search. The model must outlive it.
  InnerNodes(const Model& model, float count, uint64_t seed);

  void offer(const alphabeta::InnerNode& node);
  // Once a search has chosen the move at this ply. Returns how many of its nodes were kept.
  size_t end_search(int ply);
  // The game's record, with these before its own steps.
  GameRecord joined_to(const GameRecord& game) const;

 private:
  const Encoder& encoder_;
  RecordShape shape_;
  float count_;
  Rng rng_;
  // The sums of the nodes' weights: in the present search, and as a rule.
  float offered_ = 0, usual_ = 0;
  size_t settled_ = 0;  // steps, of earlier searches
  NetworkInput input_;
  Actions actions_;
  SearchResult result_;
  GameRecord record_;
};

}  // namespace polygames
