// The table of the training kernels, for one instruction set.

#include "cpp/network/simd/training_cells.h"
#include "cpp/network/simd/training_products.h"
#include "cpp/network/simd/training_transforms.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training::kernels {
namespace {

void adam(const AdamStep& original) {
  const AdamStep task = original;
  for (ptrdiff_t i = 0; i < task.size; ++i) {
    const float slope = task.gradient[i];
    const float mean = task.mean[i] += task.mean_share * (slope - task.mean[i]);
    const float square = task.square[i] += task.square_share * (slope * slope - task.square[i]);
    const float size = __builtin_sqrtf(square) * task.correction + task.epsilon;
    task.weights[i] = task.weights[i] * task.shrink - task.step * mean / size;
  }
}

}  // namespace

extern const Kernels KERNELS = {
    .name = NAME_OF(KERNELS),
    .to_points = to_points,
    .to_cells = to_cells,
    .multiply = multiply,
    .moments = moments,
    .activate = activate,
    .activation_gradient = activation_gradient,
    .norm_gradient = norm_gradient,
    .pool = pool,
    .add_pool_gradient = add_pool_gradient,
    .adam = adam,
};

}  // namespace polygames::network::training::kernels
