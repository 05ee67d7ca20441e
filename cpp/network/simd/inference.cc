// The kernels that run a network on one position.

#include "cpp/network/kernels.h"
#include "cpp/network/simd/direct.h"
#include "cpp/network/simd/rows.h"
#include "cpp/network/simd/winograd.h"

namespace polygames::network {
namespace {

// Writes the sums of some blocks of outputs.
template <int Blocks>
void add_entries(const LookUp& task, int block, float* target) {
  constexpr int kVectors = Blocks * kVectorsPerBlock;
  const int width = task.board.width, height = task.board.height, groups = task.groups;
  const int outputs = task.outputs, block_stride = task.board.cells * kBlock;
  const float* const table = task.table + block * 9 * kBlock;
  const auto part = [](int index, int count) { return index == 0 ? 0 : index + 1 < count ? 1 : 2; };
  for (int row = 0; row < height; ++row) {
    const float* initial = task.initial + 3 * part(row, height) * outputs + block * kBlock;
    const int* entries = task.entries + row * (width + 2);
    for (int column = 0; column < width; ++column, target += kBlock) {
      Floats sums[kVectors];
      UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[v] = load<Floats>(initial + part(column, width) * outputs + v * kLanes);
      }
      for (int group = 0; group < groups; ++group) {
        const int* window = entries + group * (height + 2) * (width + 2) + column;
        UNROLL for (int tap = 0; tap < 9; ++tap) {
          const float* entry = table + window[tap / 3 * (width + 2) + tap % 3];
          UNROLL for (int v = 0; v < kVectors; ++v) {
            sums[v] += load<Floats>(entry + tap * kBlock + vector_offset(v, 9 * kBlock));
          }
        }
      }
      UNROLL for (int v = 0; v < kVectors; ++v) {
        store(target + vector_offset(v, block_stride), sums[v]);
      }
    }
  }
}

void look_up(const LookUp& task) {
  const int cells = task.board.cells;
  auto* const sums = static_cast<float*>(task.scratch.sums);
  for_blocks<2>(task.outputs, [&]<int Blocks>(int block) {
    add_entries<Blocks>(task, block, sums);
    for (int i = 0; i < Blocks; ++i) {
      finish<Floats>(task.epilogue, cells, block + i, sums + i * cells * kBlock);
    }
  });
}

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
    const auto add = [&](int chain, int k) __attribute__((always_inline)) {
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
    .look_up = look_up,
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
