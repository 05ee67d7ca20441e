// For benchmarks: the kernels of a training step, each alone, in the calling thread.
#pragma once

#include <vector>

#include "cpp/network/timing.h"
#include "cpp/network/training/context.h"

namespace polygames::network::training {

// One slice of a convolution from the shape's planes to its channels, each way: its matrix products
// alone, and with Winograd's transforms. Throws std::invalid_argument for sizes out of range.
std::vector<KernelLoop> kernel_loops(const Kernels& kernels, const Shape& shape);

}  // namespace polygames::network::training
