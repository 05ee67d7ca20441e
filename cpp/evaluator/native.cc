#include "cpp/evaluator/native.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace polygames {
namespace {

using network::Network;
using network::Precision;

// Stand-ins for replay positions, when there are none: in a match, or at the start of a run.
constexpr size_t kRandomSamples = 256;

class Runner {
 public:
  explicit Runner(const Model& model) : game_(model.game()->info()) {}

  Value run(const Network& network, Precision precision, const NetworkInput& input,
            std::vector<float>& logits) {
    network.forward(input.planes, precision, workspace_);
    logits.clear();
    for (const Logit logit : input.legal) logits.push_back(network.logit(logit, workspace_));
    return value_from_outputs(game_, workspace_.values.data());
  }

 private:
  const GameInfo& game_;
  network::Workspace workspace_;
};

class NativeEvaluator final : public Evaluator {
 public:
  explicit NativeEvaluator(const NativeModel& model) : model_(model), runner_(model) {}

  void evaluate(std::span<Query* const> queries) override {
    // Only a change of weights takes the model's lock.
    if (const uint64_t version = model_.version(); version != version_) {
      loaded_ = model_.loaded();
      version_ = version;
    }
    if (!loaded_.network) throw std::runtime_error("the model has been given no weights");
    for (Query* query : queries) {
      query->value = runner_.run(*loaded_.network, loaded_.precision, query->input, query->logits);
    }
  }

 private:
  const NativeModel& model_;
  Runner runner_;
  NativeModel::Loaded loaded_;
  uint64_t version_ = 0;
};

void softmax(std::vector<float>& logits) {
  const float highest = std::ranges::max(logits);
  float total = 0;
  for (float& logit : logits) total += logit = std::exp(logit - highest);
  for (float& share : logits) share /= total;
}

Drift measure_drift(const Model& model, const Network& network,
                    std::span<const NetworkInput> samples) {
  Runner runner(model);
  std::vector<float> exact;
  std::vector<float> rough;
  Drift drift;
  const float weight = 1 / static_cast<float>(samples.size());
  for (const NetworkInput& sample : samples) {
    const Value exact_value = runner.run(network, Precision::kFloat32, sample, exact);
    const Value rough_value = runner.run(network, Precision::kInt8, sample, rough);
    drift.value += weight * std::abs(exact_value.returns[0] - rough_value.returns[0]);
    softmax(exact);
    softmax(rough);
    for (size_t i = 0; i < exact.size(); ++i) {
      drift.policy += weight * std::abs(exact[i] - rough[i]) / 2;
    }
  }
  return drift;
}

}  // namespace

NativeModel::NativeModel(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
                         const network::Kernels& kernels, Precision precision, float tolerance)
    : Model(std::move(game), std::move(encoder)),
      kernels_(kernels),
      wants_integers_(precision == Precision::kInt8 && kernels.direct_bytes != nullptr),
      tolerance_(tolerance) {}

std::unique_ptr<Evaluator> NativeModel::new_evaluator() {
  return std::make_unique<NativeEvaluator>(*this);
}

NativeModel::Loaded NativeModel::loaded() const {
  const std::scoped_lock lock(mutex_);
  return loaded_;
}

void NativeModel::load(network::Weights weights, std::span<const NetworkInput> samples) {
  const EncoderInfo& info = encoder()->info();
  const auto network = std::make_shared<Network>(
      weights,
      network::Shape{info.planes, info.policy_planes, info.extra_logits, value_outputs(game()->info())},
      kernels_);
  Loaded loaded{.network = network, .drift = {}};
  if (wants_integers_) {
    std::vector<NetworkInput> stand_ins;
    if (samples.size() < 4)
      samples = stand_ins = random_inputs(*game(), *encoder(), kRandomSamples);
    // The drift is measured on positions that calibration has not seen.
    const size_t held_out = samples.size() / 4;
    std::vector<Planes> inputs;
    for (const NetworkInput& sample : samples.subspan(held_out)) {
      inputs.push_back(sample.planes);
    }
    network->quantize(inputs);
    loaded.drift = measure_drift(*this, *network, samples.first(held_out));
    loaded.fell_back = !(loaded.drift.policy <= tolerance_ && loaded.drift.value <= tolerance_);
    if (!loaded.fell_back) loaded.precision = Precision::kInt8;
  }
  const std::scoped_lock lock(mutex_);
  loaded_ = std::move(loaded);
}

std::vector<NetworkInput> random_inputs(const Game& game, const Encoder& encoder, size_t count) {
  constexpr int kPliesPerSample = 8;  // neighbouring positions are much alike
  const Position start(game.start(), encoder.info().history);
  Position position(game.start(), encoder.info().history);
  std::vector<NetworkInput> inputs;
  Actions actions;
  Rng rng(count);
  while (inputs.size() < count) {
    if (position.state().is_over()) position.assign(start);
    if (position.state().player() != kChance && rng.below(kPliesPerSample) == 0) {
      position.state().legal_actions(actions);
      inputs.push_back({Planes(encoder.info().planes), {}});
      inputs.back().encode(encoder, position, actions);
    }
    position.apply(random_action(position.state(), rng, actions));
  }
  return inputs;
}

}  // namespace polygames
