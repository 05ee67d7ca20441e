// Times the kernels of a training step, for benchmarks.
#pragma once

#include <map>
#include <string>

#include "cpp/network/training/context.h"

namespace polygames::network::training {

// Floating-point operations for each second of the thread's CPU time, in a convolution from the
// shape's planes to its channels. Only those of the matrix products count, as they are really made,
// so the core's peak is the limit. `forward products` and `backward products` time those alone;
// `forward convolution` and `backward convolution` include Winograd's transforms. Each runs for
// about `seconds`. Throws std::invalid_argument for sizes out of range.
std::map<std::string, double> time_kernels(const Shape& shape, const Kernels& kernels,
                                           double seconds);

}  // namespace polygames::network::training
