// The forward and backward passes of the default network, in training mode.
#pragma once

#include <optional>

#include "cpp/network/training/trunk.h"

namespace polygames::network::training {

struct Heads {
  int policy_features;  // of each cell
  int extra_logits;
  bool is_dense;  // whether those are all the logits, and come from the features, not the pool
  int values;
  std::vector<int> auxiliary;  // the outputs of each, for each cell
};

// It is made for one shape of batch, and allocates nothing afterwards. Its results depend on the
// kernels and on the number of threads, and on nothing else. All arrays are contiguous.
class Passes {
 public:
  // `pooling` says of each block whether it has a pooling bias. Throws std::invalid_argument for
  // sizes out of range.
  Passes(const Shape& shape, const std::vector<bool>& pooling, const Heads& heads,
         const Kernels& kernels, int threads);

  const Shape& shape() const { return workspace_.shape; }
  // The trunk's; those of the value's two layers; and those of the extra logits, if there are any.
  const Shapes& parameter_shapes() const { return parameter_shapes_; }
  // [batch][logits], [batch][values], and [batch][height][width][outputs] for each auxiliary head.
  const Shapes& output_shapes() const { return output_shapes_; }

  // The planes are [batch][height][width][planes]. It updates each norm's running statistics.
  void forward(const float* planes, std::span<const float* const> parameters,
               std::span<const RunningStatistics> statistics, std::span<float* const> outputs);
  // Of the latest forward pass. Throws std::logic_error if there was none.
  void backward(std::span<const float* const> output_gradients, std::span<float* const> gradients);

 private:
  int cells() const { return shape().height * shape().width; }
  int features() const { return cells() * heads_.policy_features; }
  int cell_logits() const { return heads_.is_dense ? 0 : features(); }
  void forward_policy(Rows logits);
  void backward_policy(ConstRows gradient);

  Heads heads_;
  std::unique_ptr<Trunk> trunk_;
  Workspace& workspace_;
  Rows features_;  // the policy's, of all cells; and then their gradient
  Linear value_hidden_;
  Features value_input_, dense_input_{};  // each after its ReLU
  Linear value_;
  std::optional<Linear> extra_logits_;
  // Of the trunk's dense layers.
  std::vector<float*> cell_outputs_;
  std::vector<const float*> cell_gradients_;
  Shapes output_shapes_, parameter_shapes_;
};

}  // namespace polygames::network::training
