#include "cpp/network/training/adamw.h"

#include <cmath>

namespace polygames::network::training {

void AdamW::step(double lr, std::pair<double, double> betas, float epsilon, double decay) {
  for (const Tensor& own : tensors_) {
    const float steps = ++*own.steps;
    kernels_.adam({
        .size = own.size,
        .weights = own.weights,
        .gradient = own.gradient,
        .mean = own.mean,
        .square = own.square,
        .mean_share = static_cast<float>(1 - betas.first),
        .square_share = static_cast<float>(1 - betas.second),
        .shrink = static_cast<float>(1 - lr * decay),
        .step = static_cast<float>(lr / (1 - std::pow(betas.first, steps))),
        .correction = static_cast<float>(1 / std::sqrt(1 - std::pow(betas.second, steps))),
        .epsilon = epsilon,
    });
  }
}

}  // namespace polygames::network::training
