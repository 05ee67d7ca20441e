#pragma once

#include <optional>

#include "cpp/play/search_driver.h"
#include "cpp/selfplay/record.h"

namespace polygames {

// One game of self-play where information is hidden. Each move is drawn from the policy, with no
// search, and the learner's critic judges it later. The models must outlive it.
class PolicyGame {
 public:
  // The moves of seats that have the `learner` are recorded. In them, `exploration` of the
  // probability is spread evenly.
  PolicyGame(Model& learner, std::vector<Model*> seats, float exploration, Rng& rng);

  // Plays on until it awaits an evaluation, and then gives true.
  bool advance(Batcher& batcher);
  const State& state() const { return position_.state(); }
  const GameRecord& record() const { return record_; }
  // At the end, or sooner if it is given up.
  GameRecord& finish();

 private:
  void choose();

  Model& learner_;
  std::vector<Model*> seats_;
  float exploration_;
  Rng& rng_;
  RecordShape shape_;
  Position position_;
  std::vector<Query> queries_;  // the learner's, and any opponent's, whose planes may differ
  Query* asked_ = nullptr;
  Planes secrets_;
  SearchResult choice_;
  GameRecord record_;
};

}  // namespace polygames
