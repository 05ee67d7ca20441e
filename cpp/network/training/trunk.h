// The forward and backward passes of the default network's trunk, in training mode, and of
// the first steps of its heads: a dense layer on each cell, and global pooling.
#pragma once

#include <memory>
#include <mutex>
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
  template <class Number>
  struct Outputs {
    Number* cells;   // [batch][height][width][outputs]
    Number* pooled;  // [batch][2][channels]: the trunk's means over the board, and its maxima
  };

  // `pooling` says of each block whether it has a pooling bias. Throws std::invalid_argument for
  // sizes out of range.
  Trunk(const Shape& shape, const std::vector<bool>& pooling, const Kernels& kernels, int threads);

  const Shape& shape() const { return context_.shape; }
  // In the order of torch's `parameters()`, and then the dense layer's. Filters are channels-last.
  const std::deque<Parameter>& parameters() const { return context_.parameters; }
  int norm_count() const { return static_cast<int>(context_.statistics.size()); }

  // The planes are [batch][height][width][planes], and each norm has an epsilon. It writes each
  // norm's batch mean and unbiased variance to `statistics`, as [norms][2][channels].
  void forward(const float* planes, std::span<const float* const> parameters,
               std::span<const double> epsilons, Outputs<float> outputs, float* statistics);

  // Of the latest forward pass. Throws std::logic_error if there was none.
  void backward(Outputs<const float> output_gradients, std::span<float* const> gradients);

 private:
  std::mutex mutex_;  // one pass at a time
  Context context_;
  Planes planes_;
  std::vector<std::unique_ptr<Stage>> stages_;
  CellLinear linear_;
  GlobalPool pool_;
  bool has_activations_ = false;
};

}  // namespace polygames::network::training
