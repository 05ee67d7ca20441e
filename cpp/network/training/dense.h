// The forward and backward passes of the whole default network, for inputs with no board.
#pragma once

#include <memory>

#include "cpp/network/training/thread_pool.h"
#include "cpp/network/training/workspace.h"

namespace polygames::network::training {

// It is used as a Trunk is. Its results do not depend on the number of threads.
class DenseNetwork {
 public:
  // `heads` has the outputs of the policy, of the value, and of each auxiliary head.
  DenseNetwork(const Shape& shape, int blocks, const std::vector<int>& heads,
               const Kernels& kernels, int threads);
  ~DenseNetwork();

  const Shape& shape() const { return workspace_.shape; }
  // Those of the stem and the blocks, and then of each head's layers.
  const Shapes& parameter_shapes() const { return parameter_shapes_; }
  // [batch][1][1][outputs], for each head.
  const Shapes& output_shapes() const { return output_shapes_; }

  void forward(const float* planes, std::span<const float* const> parameters,
               std::span<const RunningStatistics> statistics, std::span<float* const> outputs);
  void backward(std::span<const float* const> output_gradients, std::span<float* const> gradients);

 private:
  class Linear;
  class Layer;
  class Head;

  Rows rows(int channels) { return workspace_.arena.rows(shape().batch, padded(channels)); }
  void multiply(const Product& product);

  Workspace workspace_;
  int threads_;
  ThreadPool pool_;
  Rows planes_, trunk_gradient_, branch_gradient_;
  std::vector<std::unique_ptr<Layer>> layers_;  // the stem, and two for each block
  std::vector<std::unique_ptr<Head>> heads_;
  Shapes output_shapes_, parameter_shapes_;
};

}  // namespace polygames::network::training
