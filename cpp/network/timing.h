// For benchmarks: each kernel alone, in the calling thread.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cpp/network/kernels.h"

namespace polygames::network {

struct KernelLoop {
  std::string name;
  std::string arithmetic;  // "float32", "int16" or "int8"
  // In one call of the kernel. A multiply-add is two; transforms and epilogues count for nothing.
  double operations;
  std::function<int()> run;  // for a millisecond or so; returns how many calls that was
};

KernelLoop loop_of(std::string name, std::string arithmetic, double operations,
                   const std::function<void()>& call);

// Independent multiply-adds on registers, in each arithmetic that the kernels use.
std::vector<KernelLoop> peak_loops(const Kernels& kernels);

// Each kernel at this size of network. Convolutions run as the second layer of a residual block.
std::vector<KernelLoop> kernel_loops(const Kernels& kernels, int width, int height, int channels);

}  // namespace polygames::network
