#pragma once

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// Values a position by one random playout, and has no preference among moves.
class RolloutModel final : public Model {
 public:
  // With an encoder, its self-play can be recorded for a network.
  explicit RolloutModel(std::shared_ptr<const Game> game,
                        std::shared_ptr<const Encoder> encoder = nullptr)
      : Model(std::move(game), std::move(encoder)) {}

  std::unique_ptr<Evaluator> new_evaluator() override;

 private:
  void load(network::Weights weights, std::span<const NetworkInput> samples) override;
};

}  // namespace polygames
