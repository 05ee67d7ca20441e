// Chooses among the builds of simd/ at run time.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cpp/network/kernels.h"

namespace polygames::network {

// Those that this processor can run, the fastest first.
const std::vector<const Kernels*>& supported_kernels();

struct KernelChoice {
  const Kernels* kernels;
  std::vector<std::string> rejected;  // faster ones that did not match the reference
};

// The first of `candidates` that matches the plain reference, or else the reference itself.
KernelChoice choose_kernels(const std::vector<const Kernels*>& candidates);

// The choice among supported_kernels(), made once.
const KernelChoice& best_kernels();

// With no name, the best. Throws std::invalid_argument unless it is one of supported_kernels().
const Kernels& kernels_named(std::string_view name);

}  // namespace polygames::network
