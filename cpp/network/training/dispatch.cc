#include "cpp/network/training/dispatch.h"

#include "cpp/network/dispatch.h"

namespace polygames::network::training {

namespace kernels {
extern const Kernels baseline, avx2, avx512;
}

// Builds that differ only in their integer products share their training kernels.
const Kernels& find_kernels(std::string_view name) {
  [[maybe_unused]] const std::string_view supported =
      name.empty() ? supported_kernels().front()->name : kernels_named(name).name;
#if defined(__x86_64__)
  if (supported.starts_with("avx512")) return kernels::avx512;
  if (supported.starts_with("avx")) return kernels::avx2;
#endif
  return kernels::baseline;
}

}  // namespace polygames::network::training
