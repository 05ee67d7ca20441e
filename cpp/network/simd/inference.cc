// The kernels that run a network on one position.

#include "cpp/network/kernels.h"
#include "cpp/network/simd/direct.h"
#include "cpp/network/simd/look_up.h"
#include "cpp/network/simd/paired.h"
#include "cpp/network/simd/rows.h"
#include "cpp/network/simd/winograd.h"

namespace polygames::network {
namespace {

void pool(int cells, int channels, const float* input, float* output) {
  for_blocks<2>(channels, [&]<int Blocks>(int block) {
    constexpr int kVectors = Blocks * kVectorsPerBlock;
    const float* first = input + block * cells * kBlock;
    Floats sums[kVectors], highest[kVectors];
    UNROLL for (int v = 0; v < kVectors; ++v) {
      sums[v] = highest[v] = load<Floats>(first + vector_offset(v, cells * kBlock));
    }
    for (int c = 1; c < cells; ++c) {
      UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto values = load<Floats>(first + vector_offset(v, cells * kBlock) + c * kBlock);
        sums[v] += values;
        highest[v] = max(highest[v], values);
      }
    }
    UNROLL for (int v = 0; v < kVectors; ++v) {
      store(output + block * kBlock + v * kLanes, sums[v] / static_cast<float>(cells));
      store(output + channels + block * kBlock + v * kLanes, highest[v]);
    }
  });
}

void dense(int inputs, int outputs, const float* weights, const float* bias, const float* input,
           float* output) {
  for_blocks<2>(outputs, [&]<int Blocks>(int block) {
    constexpr int kVectors = Blocks * kVectorsPerBlock;
    constexpr int kChains = kVectors < 8 ? 8 / kVectors : 1;  // to hide the latency of each sum
    const float* columns = weights + block * inputs * kBlock;
    Floats sums[kChains][kVectors] = {};
    const auto add = [&](int chain, int k) INLINE {
      UNROLL for (int v = 0; v < kVectors; ++v) {
        const float* column = columns + k * kBlock + vector_offset(v, inputs * kBlock);
        sums[chain][v] += input[k] * load<Floats>(column);
      }
    };
    int k = 0;
    for (; k + kChains <= inputs; k += kChains) {
      UNROLL for (int chain = 0; chain < kChains; ++chain) add(chain, k + chain);
    }
    for (; k < inputs; ++k) add(0, k);
    UNROLL for (int v = 0; v < kVectors; ++v) {
      auto total = load<Floats>(bias + block * kBlock + v * kLanes);
      UNROLL for (int i = 0; i < kChains; ++i) total += sums[i][v];
      store(output + block * kBlock + v * kLanes, total);
    }
  });
}

float dot(int length, const float* a, int stride, const float* b) {
  using Quad = float __attribute__((vector_size(16)));
  Floats sums{};
  for (int k = 0; k < length; k += kBlock, a += stride) {
    UNROLL for (int i = 0; i < kBlock; i += kLanes) {
      sums += load<Floats>(a + i) * load<Floats>(b + k + i);
    }
  }
  Quad total{};
  UNROLL for (int i = 0; i < kLanes; i += 4) {
    total += Quad{sums[i], sums[i + 1], sums[i + 2], sums[i + 3]};
  }
  return (total[0] + total[2]) + (total[1] + total[3]);
}

template <class Products>
int64_t peak(int rounds) {
  using Sums = typename Products::Sums;
  constexpr int kPairs = kMostSums >= 20 ? 8 : 5;
  Sums sums[kPairs][2] = {};
  Sums inputs{};
  const Sums weights[2] = {opaque(Sums{}), opaque(Sums{})};
  for (int round = 0; round < rounds; ++round) {
    UNROLL for (auto& pair : sums) {
      inputs = opaque(inputs);
      multiply_add<Products>(pair, inputs, weights);
    }
  }
  UNROLL for (const auto& pair : sums) opaque(pair[0] + pair[1]);
  return int64_t{rounds} * 2 * kPairs * kLanes * Products::kGroup;
}

}  // namespace

namespace kernels {

extern const Kernels KERNELS = {
    .name = NAME_OF(KERNELS),
    .direct_floats = Direct<FloatProducts>::convolve,
#ifdef HAS_BYTE_PRODUCTS
    .direct_bytes = Direct<ByteProducts>::convolve,
#endif
    .winograd_floats = Winograd<FloatWinograd>::convolve,
#ifdef HAS_SHORT_PRODUCTS
    .winograd_bytes = Winograd<ShortWinograd>::convolve,
#endif
#ifdef HAS_PAIRED_PRODUCTS
    .paired_bytes = Paired::convolve,
#endif
    .look_up_floats = look_up<float>,
#ifdef HAS_BYTE_PRODUCTS
    .look_up_shorts = look_up<int16_t>,
#endif
    .pool = pool,
    .dense = dense,
    .dot = dot,
    .shift_sums = shift_sums,
    .sum_rows = sum_rows,
    .add_to_rows = add_to_rows,
    .peak_floats = peak<FloatProducts>,
#ifdef HAS_SHORT_PRODUCTS
    .peak_shorts = peak<ShortProducts>,
#endif
#ifdef HAS_BYTE_PRODUCTS
    .peak_bytes = peak<ByteProducts>,
#endif
};

}  // namespace kernels
}  // namespace polygames::network
