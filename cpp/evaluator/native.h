#pragma once

#include <mutex>

#include "cpp/evaluator/evaluator.h"
#include "cpp/network/network.h"

namespace polygames {

// The mean gap between int8 and float32, in probability or in value, past which int8 is not used.
inline constexpr float kDriftTolerance = 0.05f;

// How far the integer network's answers are from the float one's, on average.
struct Drift {
  float policy = 0;  // the share of the probability that lies on other moves
  float value = 0;

  bool is_within(float tolerance) const { return policy <= tolerance && value <= tolerance; }
};

// The default network, run inside the asking thread.
class NativeModel final : public Model {
 public:
  // Integers are used where the kernels have them, and while they keep within `tolerance` of
  // floats.
  NativeModel(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
              const network::Kernels& kernels, network::Precision precision, float tolerance);

  std::unique_ptr<Evaluator> new_evaluator() override;

  // What the latest weights run as.
  struct Loaded {
    std::shared_ptr<const network::Network> network;
    network::Precision precision = network::Precision::kFloat32;
    Drift drift;
    bool fell_back = false;  // to floats, because of the drift
  };
  Loaded loaded() const;
  const network::Kernels& kernels() const { return kernels_; }

 private:
  void load(network::Weights weights, std::span<const NetworkInput> samples) override;

  const network::Kernels& kernels_;
  bool wants_integers_;
  float tolerance_;
  mutable std::mutex mutex_;
  Loaded loaded_;
};

}  // namespace polygames
