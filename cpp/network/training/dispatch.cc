#include "cpp/network/training/dispatch.h"

#include "cpp/network/dispatch.h"

namespace polygames::network::training {

namespace kernels {
extern const Kernels baseline, avx2, avx_vnni, avx512, avx512_vnni, neon_dot;
}

namespace {

const Kernels* const kBuilds[] = {
#if defined(__x86_64__)
    &kernels::avx512_vnni,
    &kernels::avx512,
    &kernels::avx2,
#elif defined(__aarch64__)
    &kernels::neon_dot,
#endif
#ifdef POLYGAMES_AVX_VNNI
    &kernels::avx_vnni,
#endif
};

}  // namespace

const Kernels& find_kernels(std::string_view name) {
  const std::string_view supported =
      name.empty() ? supported_kernels().front()->name : kernels_named(name).name;
  for (const Kernels* build : kBuilds) {
    if (build->name == supported) return *build;
  }
  return kernels::baseline;
}

}  // namespace polygames::network::training
