#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// Remembers another model's answers, for all threads. An entry's key covers the planes and the
// legal moves.
//
// Positions that are images of each other are all turned the same way before the model sees them.
// They then share an entry, and an answer does not depend on which of them came first.
class CachedModel final : public Model {
 public:
  // From now on, update `inner` only through this model. An answer outlives up to `max_age`
  // updates.
  CachedModel(std::shared_ptr<Model> inner, size_t bytes, uint32_t max_age = 0);

  std::unique_ptr<Evaluator> new_evaluator() override;

 private:
  friend class CachedEvaluator;

  // A thread that finds an entry busy treats it as a miss, so none ever waits.
  struct Entry {
    std::atomic_flag busy;
    uint32_t version = 0;  // of the weights that gave it
    uint64_t key = 0;
    Value value;
  };

  void load(network::Weights weights, std::span<const NetworkInput> samples) override;
  // Early weights are soon outdone, so an answer is no older than a tenth of the updates so far.
  uint32_t max_age(uint32_t version) const { return std::min(max_age_, version / 10); }

  std::shared_ptr<Model> inner_;
  uint32_t max_age_;
  size_t most_moves_;  // positions with more are not remembered
  std::vector<Entry> entries_;
  std::vector<float> logits_;  // most_moves_ for each entry, in the order of their indices
  // A random code for each cell as each symmetry moves it: cells x symmetries.
  std::vector<uint64_t> cell_codes_;
};

}  // namespace polygames
