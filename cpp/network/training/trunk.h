// The forward and backward passes of the default network's trunk, in training mode, and of
// the first steps of its heads: dense layers on each cell, and global pooling.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpp/network/training/blocks.h"
#include "cpp/network/training/cell_linear.h"
#include "cpp/network/training/context.h"
#include "cpp/network/training/pooling.h"

namespace polygames::network::training {

// It is made for one shape of batch, and allocates nothing afterwards. Its results depend on the
// kernels and on the number of threads, and on nothing else. All arrays are contiguous.
class Trunk {
 public:
  // `pooling` says of each block whether it has a pooling bias, and `heads` how many outputs each
  // dense layer has. Throws std::invalid_argument for sizes out of range.
  Trunk(const Shape& shape, const std::vector<bool>& pooling, const std::vector<int>& heads,
        const Kernels& kernels, int threads);

  const Shape& shape() const { return context_.shape; }
  // In the order of torch's `parameters()`, and then the dense layers'. Filters are channels-last.
  const Shapes& parameter_shapes() const { return parameter_shapes_; }
  // The first is [batch][2 * channels]: the trunk's means over the board, and then its maxima. Each
  // dense layer's follows, as [batch][height][width][outputs].
  const Shapes& output_shapes() const { return output_shapes_; }

  // The planes are [batch][height][width][planes]. It updates each norm's running statistics.
  void forward(const float* planes, std::span<const float* const> parameters,
               std::span<const RunningStatistics> statistics, std::span<float* const> outputs);

  // Of the latest forward pass. Throws std::logic_error if there was none.
  void backward(std::span<const float* const> output_gradients, std::span<float* const> gradients);

 private:
  Context context_;
  Planes planes_;
  std::vector<std::unique_ptr<Stage>> stages_;
  CellLinear heads_;
  GlobalPool pool_;
  Shapes output_shapes_, parameter_shapes_;
};

}  // namespace polygames::network::training
