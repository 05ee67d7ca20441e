// For benchmarks: each kernel alone, in the calling thread.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "cpp/network/kernels.h"

namespace polygames::network {

// Runs a kernel for about a millisecond or more, and returns how many operations that counts as.
// A multiply-add is two.
using KernelLoop = std::function<double()>;

// Independent multiply-adds on registers: "float32", and "int8" if the kernels have it.
std::map<std::string, KernelLoop> peak_loops(const Kernels& kernels);

// Each convolution that the kernels have, as the second layer of a residual block, by names such as
// "direct int8". All count as nine multiply-adds for each cell and pair of channels, so one that
// makes fewer can pass the peak.
std::map<std::string, KernelLoop> convolution_loops(const Kernels& kernels, int width, int height,
                                                    int channels);

}  // namespace polygames::network
