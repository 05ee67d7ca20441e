// A table network in integers, which give the same answers on every processor.
#pragma once

#include <memory>

#include "cpp/network/buffers.h"
#include "cpp/tables/layout.h"

namespace polygames::tables {

// A value is the tanh of a score over the first. A logit is in nats over the second.
inline constexpr int kScoreUnit = 1024;
inline constexpr int kLogitUnit = 256;
inline constexpr int kLaneUnit = 4096;

struct Network {
  Network(const network::Weights& weights, const EncoderInfo& encoder,
          const network::Kernels& kernels);

  Layout layout;
  const network::Kernels& kernels;
  // Those that tuples select; then for each input its own, and that one's negative.
  network::Buffer<int16_t> rows;
  std::vector<int16_t> move_rows, move_biases;
};

// The sum of a position's rows. It is quick where that differs little from the last.
class Accumulator {
 public:
  explicit Accumulator(std::shared_ptr<const Network> network);

  // For the viewer.
  int score(const Planes& planes);
  // In the position that it last scored.
  int logit(Logit logit) const {
    int sum = network_->move_biases[logit];
    hashes_.for_each_move_row(logit, [&](uint32_t row) { sum += network_->move_rows[row]; });
    return sum;
  }

 private:
  struct Changes;

  std::shared_ptr<const Network> network_;
  Hashes hashes_;
  std::vector<uint32_t> added_, removed_;
  alignas(64) int32_t sums_[kRowLanes]{};  // hundreds of rows would overflow 16 bits
};

}  // namespace polygames::tables
