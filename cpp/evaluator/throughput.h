#pragma once

#include <cstddef>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// What the rules take, in this thread's processor time, to make a move in a copy of a position and
// encode the result. It plays at random for about `seconds`.
double step_seconds(const Game& game, const Encoder& encoder, double seconds);

// For benchmarks: puts the same varied positions to a model again and again, in the calling thread.
class EvaluationLoop {
 public:
  explicit EvaluationLoop(std::shared_ptr<Model> model);
  EvaluationLoop(const EvaluationLoop&) = delete;

  // Returns how many evaluations that took.
  size_t run_once();

 private:
  std::shared_ptr<Model> model_;
  std::unique_ptr<Evaluator> evaluator_;
  std::vector<Query> queries_;
};

}  // namespace polygames
