#pragma once

#include <utility>
#include <vector>

#include "cpp/selfplay/record.h"
#include "games/core/playthrough.h"

namespace polygames {

// Writes down one game for the learner, however its moves are chosen. The model must outlive it.
class Recorder {
 public:
  explicit Recorder(const Model& model);

  // A position to train on, before its move.
  void add_step(const Playthrough& game, const Position& position, const SearchResult& result);
  // The last step had no search, so its policy is to learn from how this move turns out.
  void reinforce(int choice) { reinforced_.emplace_back(record_.steps.size() - 1, choice); }
  void finish(const Playthrough& game, const Position& last, bool resigned);

  GameRecord& record() { return record_; }

 private:
  const Encoder& encoder_;
  RecordShape shape_;
  NetworkInput input_;
  Actions actions_;
  std::vector<std::pair<size_t, int>> reinforced_;  // steps, and the move of each
  GameRecord record_;
};

}  // namespace polygames
