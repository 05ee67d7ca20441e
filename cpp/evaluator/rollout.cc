#include "cpp/evaluator/rollout.h"

#include <stdexcept>

namespace polygames {
namespace {

class RolloutEvaluator final : public Evaluator {
 public:
  explicit RolloutEvaluator(int players) : players_(players) {}

  void begin(std::span<Query* const> queries) override {
    for (Query* query : queries) {
      const Player mover = query->position.state().player();
      const Returns returns = query->position.playout(query->rng, scratch_);
      query->value = Value::exact(returns).counted_from(mover, players_);
      query->logits.assign(query->actions.size(), 0);
    }
  }

 private:
  int players_;
  Actions scratch_;
};

}  // namespace

std::unique_ptr<Evaluator> RolloutModel::new_evaluator() {
  return std::make_unique<RolloutEvaluator>(game()->info().players);
}

void RolloutModel::load(network::Weights /*weights*/, std::span<const NetworkInput> /*samples*/) {
  throw std::invalid_argument("random playouts have no weights");
}

}  // namespace polygames
