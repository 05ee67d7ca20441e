#pragma once

#include <cstdint>

#include "cpp/network/training/context.h"
#include "cpp/network/training/linear.h"

namespace polygames::network::training {

// Each channel's mean over the board, and its maximum.
class GlobalPool {
 public:
  GlobalPool(Context& context, int channels);

  void forward(int sample, const float* input);
  // Adds to the input's gradient, once that of the output is filled.
  void backward(int sample, float* input_gradient) const;

  const Features& output() const { return output_; }

 private:
  const Kernels& kernels_;
  BoardSize board_;
  Features output_;
  int32_t* argmax_;
};

}  // namespace polygames::network::training
