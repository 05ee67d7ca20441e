// The table of the training kernels, for one instruction set.

#include "cpp/network/simd/training_cells.h"
#include "cpp/network/simd/training_products.h"
#include "cpp/network/simd/training_transforms.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training::kernels {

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
};

}  // namespace polygames::network::training::kernels
