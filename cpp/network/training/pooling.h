// Layers that see the whole board.
#pragma once

#include <cstdint>

#include "cpp/network/training/context.h"

namespace polygames::network::training {

// Each channel's mean over the board, and its maximum.
class GlobalPool {
 public:
  GlobalPool(Context& context, int channels);

  void forward(int sample, const float* input);
  // Adds to the input's gradient, once gradient() is filled.
  void backward(int sample, float* input_gradient) const;

  // Each sample's row is [2][padded channels].
  const Rows& output() const { return output_; }
  const Rows& gradient() const { return gradient_; }

 private:
  const Kernels& kernels_;
  BoardSize board_;
  Rows output_, gradient_;
  int32_t* argmax_;
};

// A bias for each channel of each sample, from a dense layer over pooled features. Its parameters
// are the weight [channels][2 * channels] and the bias.
class PoolingBias {
 public:
  PoolingBias(Context& context, int channels);

  GlobalPool& pool() { return pool_; }

  void forward();  // once every sample is pooled
  const float* output(int sample) const { return output_[sample]; }
  // Writes the parameters' gradients, and the pool's.
  void backward(const Rows& gradient);

 private:
  const Context& context_;
  int channels_;
  Parameter &weight_, &bias_;
  GlobalPool pool_;
  Rows by_output_, by_input_, weight_gradient_;  // with the pool's padding
  Rows output_;
};

}  // namespace polygames::network::training
