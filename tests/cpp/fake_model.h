#pragma once

#include <functional>
#include <initializer_list>

#include "cpp/evaluator/evaluator.h"
#include "games/core/playthrough.h"
#include "games/core/registry.h"

namespace polygames::testing {

// Answers with no preference and an even value, and then lets `adjust` change that.
class FakeModel final : public Model {
 public:
  using Adjust = std::function<void(Query&)>;

  explicit FakeModel(
      const std::shared_ptr<const Game>& game, Adjust adjust = [](Query&) {})
      : Model(game, game->encoders().front()), adjust_(std::move(adjust)) {}

  std::unique_ptr<Evaluator> new_evaluator() override { return std::make_unique<Asker>(*this); }

  std::atomic<int> evaluations = 0;

 private:
  struct Asker final : Evaluator {
    explicit Asker(FakeModel& owner) : model(owner) {}
    void begin(std::span<Query* const> queries) override {
      for (Query* query : queries) {
        query->logits.assign(query->actions.size(), 0);
        query->value = {};
        ++model.evaluations;
        model.adjust_(*query);
      }
    }
    FakeModel& model;
  };

  void load(network::Weights, std::span<const NetworkInput>) override {}

  Adjust adjust_;
};

inline Playthrough after(const std::shared_ptr<const Game>& game,
                         std::initializer_list<const char*> moves) {
  Playthrough line(game);
  for (const char* move : moves) line.play(move);
  return line;
}

}  // namespace polygames::testing
