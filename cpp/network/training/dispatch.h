// Chooses among the builds of simd/training.cc at run time.
#pragma once

#include <string_view>

#include "cpp/network/training/kernels.h"

namespace polygames::network::training {

// By a name from supported_kernels(), or the fastest if it is empty. Throws std::invalid_argument
// for any other.
const Kernels& find_kernels(std::string_view name);

}  // namespace polygames::network::training
