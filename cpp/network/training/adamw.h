// A step of AdamW, as torch's, and in the arrays of its state.
#pragma once

#include <utility>
#include <vector>

#include "cpp/network/training/kernels.h"

namespace polygames::network::training {

class AdamW {
 public:
  // The caller owns the memory.
  struct Tensor {
    ptrdiff_t size;
    float* weights;
    const float* gradient;
    float *mean, *square;
    float* steps;  // one number: how many it has had
  };

  AdamW(std::vector<Tensor> tensors, const Kernels& kernels)
      : tensors_(std::move(tensors)), kernels_(kernels) {}

  void step(double lr, std::pair<double, double> betas, float epsilon, double decay);

 private:
  std::vector<Tensor> tensors_;
  const Kernels& kernels_;
};

}  // namespace polygames::network::training
