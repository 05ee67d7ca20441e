// The default network's stem and blocks, in training mode, with the first steps of its heads:
// global pooling, and dense layers on each cell.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpp/network/training/linear.h"

namespace polygames::network::training {

// Its parameters are in the order of torch's `parameters()`, and then those of the dense layers.
// Each layer's outputs are [batch][cells][outputs], and contiguous.
class Trunk {
 public:
  virtual ~Trunk() = default;

  virtual Workspace& workspace() = 0;
  virtual Features pooled() const = 0;

  // The planes are [batch][cells][planes].
  virtual void forward(const float* planes, std::span<float* const> outputs) = 0;
  // Once the pool's gradient is filled.
  virtual void backward(std::span<const float* const> output_gradients) = 0;
};

// `pooling` says of each block whether it has a pooling bias, and `heads` how many outputs each
// dense layer has. They throw std::invalid_argument for sizes out of range.
std::unique_ptr<Trunk> make_board_trunk(const Shape& shape, const std::vector<bool>& pooling,
                                        const std::vector<int>& heads, const Kernels& kernels,
                                        int threads);
// For one cell. Its results do not depend on the number of threads.
std::unique_ptr<Trunk> make_flat_trunk(const Shape& shape, int blocks,
                                       const std::vector<int>& heads, const Kernels& kernels,
                                       int threads);

}  // namespace polygames::network::training
