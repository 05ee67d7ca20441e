// The multiply-adds that the convolutions are built from. In each, a lane takes four bytes of
// inputs and four of weights: one float, two shorts or four bytes.
#pragma once

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"

#if defined(__AVX2__) || defined(__ARM_FEATURE_DOTPROD)
#define HAS_BYTE_PRODUCTS
#endif
// Winograd's method needs more than seven bits: all eight, which would saturate without VNNI, or
// else shorts.
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__)
#define HAS_PAIRED_PRODUCTS
#elif defined(__AVX2__)
#define HAS_SHORT_PRODUCTS
#endif

namespace polygames::network {
namespace {

constexpr int kVectorsPerBlock = kBlock / kLanes;

// Unsigned, so that sums may wrap around.
using Words = uint32_t __attribute__((vector_size(4 * kLanes)));

// Keeps a value in a register, hidden from the optimiser. GCC would load an operand again for each
// use, and reorder integer additions until it runs out of registers.
template <class Vector>
Vector opaque(Vector vector) {
#if defined(__x86_64__)
  asm volatile("" : "+v"(vector));
#elif defined(__aarch64__)
  asm volatile("" : "+w"(vector));
#endif
  return vector;
}

// Each kind has `fused`, where one instruction multiplies and adds, or else `multiply`.
struct FloatProducts {
  using Input = float;
  using Weight = float;
  using Sums = Floats;
  static constexpr int kGroup = 1;  // inputs in a lane

  static Sums broadcast(const Input* inputs) { return *inputs - Sums{}; }
  static Sums fused(Sums sums, Sums inputs, Sums weights) { return sums + inputs * weights; }
};

#ifdef HAS_SHORT_PRODUCTS
struct ShortProducts {
  using Input = int16_t;
  using Weight = int16_t;
  using Sums = Words;
  static constexpr int kGroup = 2;

  static Sums broadcast(const Input* inputs) { return Sums{} + load<uint32_t>(inputs); }
#if defined(__AVX512F__)
  static Sums multiply(Sums inputs, Sums weights) {
    return Sums(_mm512_madd_epi16(__m512i(inputs), __m512i(weights)));
  }
#else
  static Sums multiply(Sums inputs, Sums weights) {
    return Sums(_mm256_madd_epi16(__m256i(inputs), __m256i(weights)));
  }
#endif
};
#endif

#ifdef HAS_BYTE_PRODUCTS
struct ByteProducts {
  using Input = uint8_t;
  using Weight = int8_t;
  using Sums = Ints;
  static constexpr int kGroup = 4;

  static Sums broadcast(const Input* inputs) { return Sums{} + load<int32_t>(inputs); }
#if defined(__AVX512VNNI__)
  static Sums fused(Sums sums, Sums inputs, Sums weights) {
    return Sums(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
  }
#elif defined(__AVXVNNI__)
  static Sums fused(Sums sums, Sums inputs, Sums weights) {
    return Sums(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
  }
#elif defined(__AVX512F__)
  static Sums multiply(Sums inputs, Sums weights) {
    const __m512i pairs = _mm512_maddubs_epi16(__m512i(inputs), __m512i(weights));
    return Sums(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
  }
#elif defined(__AVX2__)
  static Sums multiply(Sums inputs, Sums weights) {
    const __m256i pairs = _mm256_maddubs_epi16(__m256i(inputs), __m256i(weights));
    return Sums(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
  }
#else
  static Sums fused(Sums sums, Sums inputs, Sums weights) {
    return vdotq_s32(sums, vreinterpretq_s8_s32(inputs), vreinterpretq_s8_s32(weights));
  }
#endif
};
#endif

// Adds the products of `inputs` with each vector of weights.
template <class Products, class Sums, int Vectors>
[[gnu::always_inline]] inline void multiply_add(Sums (&sums)[Vectors], Sums inputs,
                                                const Sums (&weights)[Vectors]) {
  if constexpr (requires { Products::fused; }) {
    UNROLL for (int v = 0; v < Vectors; ++v) sums[v] = Products::fused(sums[v], inputs, weights[v]);
  } else {
    // A Zen 3 shares out its pipes a tenth better when multiplications come in pairs.
    Sums products[Vectors];
    UNROLL for (int v = 0; v < Vectors; ++v) {
      products[v] = opaque(Products::multiply(inputs, weights[v]));
    }
    UNROLL for (int v = 0; v < Vectors; ++v) sums[v] = opaque(sums[v] + products[v]);
  }
}

// Where a vector of channels lies, among blocks that are `stride` apart and have `group` items for
// each channel.
constexpr int vector_offset(int vector, int stride, int group = 1) {
  return vector / kVectorsPerBlock * stride + vector % kVectorsPerBlock * kLanes * group;
}

// Calls `visit<Blocks>(first_block)` for all the blocks of some channels, `Most` at a time.
template <int Most, class Visit>
void for_blocks(int channels, Visit visit) {
  int block = 0;
  for (; (block + Most) * kBlock <= channels; block += Most) visit.template operator()<Most>(block);
  if constexpr (Most > 1) {
    for (; block * kBlock < channels; ++block) visit.template operator()<1>(block);
  }
}

// Calls `visit<count>()`, for a count of at most `Most`.
template <int Most, class Visit>
void with_constant(int count, Visit visit) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, visit);
  }
  visit.template operator()<Most>();
}

// Calls `visit<Count>(first)` for runs of at most `Most` items. The last two share what is left
// evenly: a short one would leave the arithmetic units waiting on each other.
template <int Most, class Visit>
void for_runs(int items, Visit visit) {
  for (int first = 0; first < items;) {
    const int left = items - first;
    const int count = left <= Most ? left : left < 2 * Most ? (left + 1) / 2 : Most;
    with_constant<Most>(count, [&]<int Count>() { visit.template operator()<Count>(first); });
    first += count;
  }
}

// Two vectors of outputs share each input, so blocks are taken in pairs where one fills a vector.
constexpr int kBlocksAtOnce = kVectorsPerBlock == 1 ? 2 : 1;

}  // namespace
}  // namespace polygames::network
