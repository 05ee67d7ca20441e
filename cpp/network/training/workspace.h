// What the layers of one network share: kernels, memory, threads, and the caller's arrays.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "cpp/network/training/arena.h"
#include "cpp/network/training/kernels.h"
#include "cpp/network/training/thread_pool.h"

namespace polygames::network::training {

inline constexpr int kMostWidth = 1 << 24;  // of a dense layer's inputs, and of its outputs

using Shapes = std::vector<std::vector<int>>;

struct Shape {
  int batch, height, width;
  int planes;    // of the input
  int channels;  // of the trunk

  void check_channels(int64_t count) const;  // that a board may have so many
};

// The caller's arrays, which are contiguous and not padded.
struct Parameter {
  std::vector<int> shape;
  const float* values = nullptr;  // during the forward pass
  float* gradient = nullptr;      // during the backward pass
};

// Of one batch norm, during the forward pass. The arrays are the caller's.
struct RunningStatistics {
  float *mean = nullptr, *variance = nullptr;
  double momentum = 0;  // the share that the batch's own take
  double epsilon = 0;
  bool are_used = false;  // in place of the batch's own, as in evaluation
};

class Workspace {
 public:
  // It uses no more threads than there are samples. Throws std::invalid_argument for sizes out of
  // range.
  Workspace(const Shape& shape, const Kernels& kernels, int threads);

  // A padded row for each sample.
  Rows rows(int width) { return arena.rows(shape.batch, padded(width)); }
  // Each thread takes some rows of the result, which is the same however many there are.
  void multiply(const Product& product);

  Parameter& add_parameter(std::vector<int> sizes) {
    parameters_.push_back({.shape = std::move(sizes)});
    return parameters_.back();
  }
  RunningStatistics& add_statistics() { return statistics_.emplace_back(); }
  // In the order in which they were added, as are the arrays of a pass.
  Shapes parameter_shapes() const;

  // No other pass begins while the result is held.
  std::unique_lock<std::mutex> begin_forward(std::span<const float* const> parameters,
                                             std::span<const RunningStatistics> statistics);
  // Throws std::logic_error if there has been no forward pass.
  std::unique_lock<std::mutex> begin_backward(std::span<float* const> gradients);

  const Shape shape;
  const Kernels& kernels;
  const int threads;
  Arena arena;

 protected:
  ThreadPool pool_;

 private:
  std::deque<Parameter> parameters_;
  std::deque<RunningStatistics> statistics_;
  std::mutex mutex_;
  bool has_activations_ = false;
};

}  // namespace polygames::network::training
