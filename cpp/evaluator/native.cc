#include "cpp/evaluator/native.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "cpp/evaluator/runner.h"
#include "cpp/evaluator/sample_inputs.h"

namespace polygames {
namespace {

using network::Network;
using network::Precision;

// With no replay positions, as in a match, int8 is calibrated on the network's own play, and on
// random play for the odd lines that a search tries.
constexpr size_t kOwnPositions = 384;
constexpr size_t kRandomPositions = 128;
constexpr size_t kHeldOutPeriod = 15;  // odd, so that both players' turns are among them
// A few positions can show a drift by chance, so it is confirmed on this many.
constexpr size_t kConfirmingPositions = 256;
// Those take seconds past this many products a position. Until there are replay positions, a
// network so large runs in floats.
constexpr double kMostProductsForOwnPlay = 2e8;

class NativeEvaluator final : public Evaluator {
 public:
  explicit NativeEvaluator(const NativeModel& model) : model_(model), runner_(model) {}

  void begin(std::span<Query* const> queries) override {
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

// Both of these return the positions that calibration has not seen, for measuring the drift.
std::vector<NetworkInput> calibrate_on(std::span<const NetworkInput> samples, Network& network) {
  const std::span<const NetworkInput> held_out = samples.first(samples.size() / 4);
  network::Workspace workspace;
  for (const NetworkInput& sample : samples.subspan(held_out.size())) {
    network.calibrate(sample.planes, workspace);
  }
  return {held_out.begin(), held_out.end()};
}

std::vector<NetworkInput> calibrate_in_play(const Model& model, Network& network) {
  Runner runner(model);
  std::vector<NetworkInput> held_out;
  std::vector<float> logits;
  size_t seen = 0;
  const auto visit = [&](const NetworkInput& input) {
    if (++seen % kHeldOutPeriod == 0) {
      runner.run(network, Precision::kFloat32, held_out.emplace_back(input), logits);
    } else {
      runner.calibrate(network, input, logits);
    }
    return softmax(logits);
  };
  follow_policy(*model.game(), *model.encoder(), kOwnPositions, visit);
  std::ranges::for_each(random_inputs(*model.game(), *model.encoder(), kRandomPositions), visit);
  return held_out;
}

class DriftMeter {
 public:
  DriftMeter(const Model& model, const Network& network) : network_(network), runner_(model) {}

  // Returns the float network's policy.
  std::span<const float> add(const NetworkInput& input) {
    const Value exact_value = runner_.run(network_, Precision::kFloat32, input, exact_);
    const Value rough_value = runner_.run(network_, Precision::kInt8, input, rough_);
    total_.value += std::abs(exact_value.returns[0] - rough_value.returns[0]);
    softmax(exact_);
    softmax(rough_);
    for (size_t i = 0; i < exact_.size(); ++i) total_.policy += std::abs(exact_[i] - rough_[i]) / 2;
    ++count_;
    return exact_;
  }

  Drift mean() const { return {total_.policy / count_, total_.value / count_}; }

 private:
  const Network& network_;
  Runner runner_;
  std::vector<float> exact_;
  std::vector<float> rough_;
  Drift total_;
  int count_ = 0;
};

Drift drift_on(std::span<const NetworkInput> inputs, const Model& model, const Network& network) {
  DriftMeter meter(model, network);
  for (const NetworkInput& input : inputs) meter.add(input);
  return meter.mean();
}

Drift drift_in_play(const Model& model, const Network& network) {
  DriftMeter meter(model, network);
  follow_policy(*model.game(), *model.encoder(), kConfirmingPositions,
                [&](const NetworkInput& input) { return meter.add(input); });
  return meter.mean();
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
  const auto network = std::make_shared<Network>(weights, shape_for(*this), kernels_);
  Loaded next{.network = network, .drift = {}};
  double products = 0;
  for (const auto& [name, tensor] : weights) {
    products += static_cast<double>(tensor.values.size()) * encoder()->info().planes.cells();
  }
  if (wants_integers_ && (samples.size() >= 4 || products <= kMostProductsForOwnPlay)) {
    const std::vector<NetworkInput> held_out =
        samples.size() < 4 ? calibrate_in_play(*this, *network) : calibrate_on(samples, *network);
    network->quantize();
    next.drift = drift_on(held_out, *this, *network);
    // A drift that lasts is confirmed only once, which keeps each push cheap.
    if (!next.drift.is_within(tolerance_) && !loaded().fell_back) {
      next.drift = drift_in_play(*this, *network);
    }
    next.fell_back = !next.drift.is_within(tolerance_);
    if (!next.fell_back) next.precision = Precision::kInt8;
  }
  const std::scoped_lock lock(mutex_);
  loaded_ = std::move(next);
}

}  // namespace polygames
