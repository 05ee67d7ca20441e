#include "cpp/evaluator/throughput.h"

#include <array>
#include <stdexcept>

#include "cpp/evaluator/sample_inputs.h"

namespace polygames {

EvaluationLoop::EvaluationLoop(std::shared_ptr<Model> model)
    : model_(std::move(model)), evaluator_(model_->new_evaluator()) {
  constexpr size_t kPositions = 64;
  if (model_->encoder() == nullptr) throw std::invalid_argument("this measures networks");
  for (NetworkInput& input : random_inputs(*model_->game(), *model_->encoder(), kPositions)) {
    queries_.emplace_back(model_->game()->start(), 0).input = std::move(input);
  }
}

size_t EvaluationLoop::run_once() {
  for (Query& query : queries_) evaluator_->evaluate(std::array{&query});
  return queries_.size();
}

}  // namespace polygames
