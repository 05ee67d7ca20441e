#include "cpp/evaluator/throughput.h"

#include <array>
#include <ctime>
#include <stdexcept>

#include "cpp/evaluator/sample_inputs.h"

namespace polygames {

double step_seconds(const Game& game, const Encoder& encoder, double seconds) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  game.require_own(encoder);
  const Position start(game.start(), encoder.info().history);
  Position position(game.start(), encoder.info().history),
      next(game.start(), encoder.info().history);
  NetworkInput input{Planes(encoder.info().planes), {}};
  Actions actions;
  Rng rng(0);
  const double began = now();
  int steps = 0;
  // In ever longer stretches, as the clock costs more than a quick game's move.
  for (int stretch = 1; steps == 0 || now() - began < seconds; stretch += stretch / 4 + 1) {
    for (int i = 0; i < stretch; ++i) {
      next.assign(position.state().is_over() ? start : position);
      next.apply(random_action(next.state(), rng, actions));
      std::swap(position, next);
      if (position.state().player() < 0) continue;
      position.state().legal_actions(actions);
      input.encode(encoder, position, actions);
    }
    steps += stretch;
  }
  return (now() - began) / steps;
}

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
