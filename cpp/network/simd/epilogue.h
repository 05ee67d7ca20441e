// From a layer's sums to its activations.
#pragma once

#include "cpp/network/simd/products.h"

namespace polygames::network {
namespace {

// Rounds to the nearest, within 0 and kMaxActivation.
template <int Count>
[[gnu::always_inline]] inline void store_bytes(uint8_t* target, const Floats (&values)[Count]) {
  UNROLL for (int i = 0; i < Count; ++i) {
    const Floats capped = min(max(values[i], Floats{}), Floats{} + kMaxActivation);
    // Adding 2^23 leaves the nearest whole number in the lowest bits.
    store(target + i * kLanes, __builtin_convertvector(Ints(capped + 0x1p23f), Bytes));
  }
}

// Packing saturates at 127, but works within each 16 bytes: a permutation restores the order.
#if defined(__AVX512F__)
[[gnu::always_inline]] inline void store_bytes(uint8_t* target, const Floats (&values)[4]) {
  // GCC 12 warns about its own header unless the conversion has a mask.
  const auto ints = [&](int i) { return _mm512_maskz_cvtps_epi32(0xffff, values[i]); };
  const auto shorts = [&](int i) { return _mm512_packs_epi32(ints(i), ints(i + 1)); };
  const auto bytes = Ints(_mm512_max_epi8(_mm512_packs_epi16(shorts(0), shorts(2)), __m512i{}));
  store(target,
        Ints{bytes[0], bytes[4], bytes[8], bytes[12], bytes[1], bytes[5], bytes[9], bytes[13],
             bytes[2], bytes[6], bytes[10], bytes[14], bytes[3], bytes[7], bytes[11], bytes[15]});
}
#elif defined(__AVX2__)
[[gnu::always_inline]] inline void store_bytes(uint8_t* target, const Floats (&values)[4]) {
  const auto shorts = [&](int i) {
    return _mm256_packs_epi32(_mm256_cvtps_epi32(values[i]), _mm256_cvtps_epi32(values[i + 1]));
  };
  const __m256i bytes = _mm256_max_epi8(_mm256_packs_epi16(shorts(0), shorts(2)), __m256i{});
  store(target, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}
#endif

// Calls `step<Vectors>(at)` to cover `size` floats, which is a multiple of kBlock.
template <class Step>
[[gnu::always_inline]] inline void for_vectors(int size, Step step) {
  int at = 0;
  for (; at + 4 * kLanes <= size; at += 4 * kLanes) step.template operator()<4>(at);
  for (; at < size; at += kBlock) step.template operator()<kVectorsPerBlock>(at);
}

// Applies the epilogue to one block of outputs, whose sums, [cells][16], are first multiplied by
// `factor`.
template <class Sums>
[[gnu::noinline]] void finish(const Epilogue& epilogue, int cells, int block, const void* sums,
                              float factor = 1) {
  const int size = cells * kBlock;
  const auto in_block = [&](auto* all) { return all != nullptr ? all + block * size : nullptr; };
  const float* const residual = in_block(epilogue.residual);
  float* const floats = in_block(epilogue.floats);
  uint8_t* const bytes = in_block(epilogue.bytes);
  // Where only bytes are wanted, their scale is folded into the others.
  const bool bytes_alone = floats == nullptr && residual == nullptr;

  Floats scale[kVectorsPerBlock], bias[kVectorsPerBlock], byte_scale[kVectorsPerBlock];
  UNROLL for (int v = 0; v < kVectorsPerBlock; ++v) {
    const auto load_or = [&](const float* values, float otherwise) {
      return values ? load<Floats>(values + block * kBlock + v * kLanes) : Floats{} + otherwise;
    };
    byte_scale[v] = load_or(epilogue.byte_scale, 0);
    const Floats folded = bytes_alone ? byte_scale[v] : Floats{} + 1;
    scale[v] = load_or(epilogue.scale, 1) * factor * folded;
    bias[v] = load_or(epilogue.bias, 0) * folded;
  }
  const auto affine = [&](int at, int i) INLINE {
    const auto sum = load<Sums>(static_cast<const float*>(sums) + at + i * kLanes);
    return __builtin_convertvector(sum, Floats) * scale[i % kVectorsPerBlock] +
           bias[i % kVectorsPerBlock];
  };

  if (bytes_alone) {
    return for_vectors(size, [&]<int Count>(int at) INLINE {
      Floats values[Count];
      UNROLL for (int i = 0; i < Count; ++i) values[i] = affine(at, i);
      store_bytes(bytes + at, values);
    });
  }
  const Floats zeros = opaque(Floats{});  // or GCC compares and masks, in place of one instruction
  for_vectors(size, [&]<int Count>(int at) INLINE {
    Floats values[Count];
    UNROLL for (int i = 0; i < Count; ++i) values[i] = affine(at, i);
    if (residual != nullptr) {
      UNROLL for (int i = 0; i < Count; ++i) values[i] += load<Floats>(residual + at + i * kLanes);
    }
    if (floats != nullptr) {
      UNROLL for (int i = 0; i < Count; ++i) store(floats + at + i * kLanes, max(values[i], zeros));
    }
    if (bytes != nullptr) {
      UNROLL for (int i = 0; i < Count; ++i) values[i] *= byte_scale[i % kVectorsPerBlock];
      store_bytes(bytes + at, values);
    }
  });
}

}  // namespace
}  // namespace polygames::network
