// The compiler's vector types, in which each kernel is written once. CMake builds this folder for
// each instruction set, naming the result by KERNELS. Nothing in it may use a part of the standard
// library that could be emitted out of line, and so be shared with code for an older processor.
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__AVX2__)
#include <immintrin.h>
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#endif

#define INLINE __attribute__((always_inline))  // for a lambda
#define UNROLL _Pragma("GCC unroll 16")
#ifdef __wasm__  // V8 would move the loads of an unrolled loop ahead, and run out of registers
#define UNROLL_PRODUCTS _Pragma("GCC unroll 1")
#else
#define UNROLL_PRODUCTS _Pragma("GCC unroll 8")
#endif
#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

namespace polygames::network {
namespace {

// The width of a vector, and how many sums fit in the registers beside the operands.
#if defined(__AVX512F__)
constexpr int kLanes = 16;
constexpr int kMostSums = 24;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
constexpr int kMostSums = 12;
#elif defined(__aarch64__)
constexpr int kLanes = 4;
constexpr int kMostSums = 20;
#else
constexpr int kLanes = 4;
constexpr int kMostSums = 8;
#endif

using Floats = float __attribute__((vector_size(4 * kLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kLanes)));
using Shorts = int16_t __attribute__((vector_size(4 * kLanes)));
using Bytes = uint8_t __attribute__((vector_size(kLanes)));

template <class Vector>
Vector load(const void* source) {
  Vector vector;
  std::memcpy(&vector, source, sizeof vector);
  return vector;
}

template <class Vector>
void store(void* target, Vector vector) {
  std::memcpy(target, &vector, sizeof vector);
}

inline Floats max(Floats a, Floats b) { return a > b ? a : b; }
inline Floats min(Floats a, Floats b) { return a < b ? a : b; }

}  // namespace
}  // namespace polygames::network
