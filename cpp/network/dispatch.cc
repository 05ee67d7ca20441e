#include "cpp/network/dispatch.h"

#include <stdexcept>

#include "cpp/network/reference.h"

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace polygames::network {

namespace kernels {
extern const Kernels baseline, avx2, avx_vnni, avx512, avx512_vnni, neon_dot;
}

namespace {

#if defined(__x86_64__)
// Older compilers' __builtin_cpu_supports does not know this feature.
[[maybe_unused]] bool has_avx_vnni() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) != 0 && (eax >> 4 & 1) != 0;
}
#endif

std::vector<const Kernels*> detect() {
  std::vector<const Kernels*> found;
#if defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512f") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (avx512 && __builtin_cpu_supports("avx512vnni")) found.push_back(&kernels::avx512_vnni);
#ifdef POLYGAMES_AVX_VNNI
  if (avx2 && has_avx_vnni()) found.push_back(&kernels::avx_vnni);
#endif
  if (avx512) found.push_back(&kernels::avx512);
  if (avx2) found.push_back(&kernels::avx2);
#elif defined(__aarch64__) && defined(__linux__)
  if ((getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) found.push_back(&kernels::neon_dot);
#elif defined(__aarch64__) && defined(__APPLE__)
  found.push_back(&kernels::neon_dot);  // every Mac with an Arm processor has it
#endif
  found.push_back(&kernels::baseline);
  return found;
}

}  // namespace

const std::vector<const Kernels*>& supported_kernels() {
  static const std::vector<const Kernels*> supported = detect();
  return supported;
}

KernelChoice choose_kernels(const std::vector<const Kernels*>& candidates) {
  std::vector<std::string> rejected;
  for (const Kernels* candidate : candidates) {
    // Between them, these have each shape of Winograd tile, and a row too long for one run.
    if (matches_reference(*candidate, 5, 4, 3 * kBlock) &&
        matches_reference(*candidate, 11, 2, kBlock) &&
        matches_reference(*candidate, 3, 3, kBlock) &&
        matches_reference(*candidate, 4, 4, kBlock)) {
      return {candidate, rejected};
    }
    rejected.emplace_back(candidate->name);
  }
  return {&kReferenceKernels, rejected};
}

const KernelChoice& best_kernels() {
  static const KernelChoice choice = choose_kernels(supported_kernels());
  return choice;
}

const Kernels& kernels_named(std::string_view name) {
  if (name.empty()) return *best_kernels().kernels;
  std::string names;
  for (const Kernels* candidate : supported_kernels()) {
    if (candidate->name == name) return *candidate;
    names += std::string(" ") + candidate->name;
  }
  throw std::invalid_argument("this processor can run only these kernels:" + names);
}

}  // namespace polygames::network
