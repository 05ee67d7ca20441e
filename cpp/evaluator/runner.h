#pragma once

#include <vector>

#include "cpp/evaluator/evaluator.h"
#include "cpp/network/network.h"

namespace polygames {

inline network::Shape shape_for(const Model& model) {
  const EncoderInfo& info = model.encoder()->info();
  return {info.planes, info.policy_planes, info.extra_logits, value_outputs(model.game()->info())};
}

// One thread's way to run a native network on a model's inputs.
class Runner {
 public:
  explicit Runner(const Model& model) : game_(model.game()->info()) {}

  Value run(const network::Network& network, network::Precision precision,
            const NetworkInput& input, std::vector<float>& logits) {
    network.forward(input.planes, precision, workspace_);
    return read(network, input, logits);
  }

  void calibrate(network::Network& network, const NetworkInput& input, std::vector<float>& logits) {
    network.calibrate(input.planes, workspace_);
    read(network, input, logits);
  }

 private:
  Value read(const network::Network& network, const NetworkInput& input,
             std::vector<float>& logits) const {
    logits.clear();
    for (const Logit logit : input.legal) logits.push_back(network.logit(logit, workspace_));
    return value_from_outputs(game_, workspace_.values.data());
  }

  const GameInfo& game_;
  network::Workspace workspace_;
};

}  // namespace polygames
