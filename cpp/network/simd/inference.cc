// The kernels that run a network on one position.

#include "cpp/network/kernels.h"
#include "cpp/network/simd/vectors.h"

namespace polygames::network {
namespace {

constexpr int kMostCells = 7;  // each needs a general register for its address

// Adding up four byte products in each lane. `Partial` holds the sums over one block of inputs:
// begin_block starts it, multiply_add adds to it, and end_block gives the new totals.
#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(__ARM_FEATURE_DOTPROD)
#define HAS_INTEGER_KERNEL
constexpr int kMostIntegerSums = kMostSums;
using Partial = Ints;
Partial begin_block(Ints totals) { return totals; }
Ints end_block(Ints /*totals*/, Partial sums) { return sums; }
Partial multiply_add(Partial sums, Ints inputs, Ints weights) {
#if defined(__AVX512VNNI__)
  return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
#elif defined(__AVXVNNI__)
  return Ints(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
#else
  return vdotq_s32(sums, vreinterpretq_s8_s32(inputs), vreinterpretq_s8_s32(weights));
#endif
}
#elif defined(__AVX2__)
#define HAS_INTEGER_KERNEL
constexpr int kMostIntegerSums = kMostSums / 2;
using Partial = Shorts;
Partial begin_block(Ints /*totals*/) { return Partial{}; }
Partial multiply_add(Partial sums, Ints inputs, Ints weights) {
#if defined(__AVX512F__)
  sums += Shorts(_mm512_maddubs_epi16(__m512i(inputs), __m512i(weights)));
#else
  sums += Shorts(_mm256_maddubs_epi16(__m256i(inputs), __m256i(weights)));
#endif
  asm("" : "+v"(sums));  // or GCC reorders the additions, and runs out of registers
  return sums;
}
Ints end_block(Ints totals, Partial sums) {
#if defined(__AVX512F__)
  return totals + Ints(_mm512_madd_epi16(__m512i(sums), _mm512_set1_epi16(1)));
#else
  return totals + Ints(_mm256_madd_epi16(__m256i(sums), _mm256_set1_epi16(1)));
#endif
}
#endif

// Each lane's low byte.
Bytes narrow(Ints values) {
#if defined(__AVX2__) && !defined(__AVX512F__)
  const __m128i shorts = _mm_packs_epi32(_mm256_castsi256_si128(__m256i(values)),
                                         _mm256_extracti128_si256(__m256i(values), 1));
  const __m128i bytes = _mm_packus_epi16(shorts, shorts);
  return load<Bytes>(&bytes);
#else
  return __builtin_convertvector(values, Bytes);
#endif
}

// Where an output channel's weights begin, in a layer with `depth` of them for each.
constexpr int weights_offset(int channel, int depth) {
  return channel / kBlock * depth * kBlock + channel % kBlock;
}

// Adds the bias and the residual to a tile of sums, and writes it out.
template <int Cells, int Vectors>
[[gnu::always_inline]] inline void finish(const Convolution& task, const int* cells, int channel,
                                          Floats (&sums)[Cells][Vectors]) {
  const auto for_each = [&, outputs = task.outputs](auto visit) __attribute__((always_inline)) {
    UNROLL for (int c = 0; c < Cells; ++c) {
      const int first = cells[c] * outputs + channel;
      UNROLL for (int v = 0; v < Vectors; ++v) visit(sums[c][v], first + v * kLanes, v * kLanes);
    }
  };
  if (const float* residual = task.residual) {
    for_each([&](Floats& sum, int at, int) { sum += load<Floats>(residual + at); });
  }
  const float* bias = task.bias + channel;
  for_each(
      [&](Floats& sum, int, int lane) { sum = max(sum + load<Floats>(bias + lane), Floats{}); });
  if (float* floats = task.float_output) {
    for_each([&](Floats& sum, int at, int) { store(floats + at, sum); });
  }
  if (uint8_t* bytes = task.byte_output) {
    const float* scale = task.byte_scale + channel;
    for_each([&](Floats& sum, int at, int lane) {
      const Floats scaled = min(sum * load<Floats>(scale + lane) + 0.5f, Floats{} + kMaxActivation);
      store(bytes + at, narrow(__builtin_convertvector(scaled, Ints)));
    });
  }
}

// Where one row of a cell's window begins, in inputs.
int run_start(const Convolution& task, const Region& region, int cell, int row) {
  return (cell + (row - 1) * task.layout.row_stride + region.first_column - 1) * task.inputs;
}

// A tile is some cells by some vectors of output channels, summed in registers. The cells of a row
// lie side by side in memory, so each row of a window is one run of inputs.
struct FloatTile {
  static constexpr int kSums = kMostSums;

  template <int Cells, int Vectors>
  static void run(const Convolution& task, const Region& region, const int* cells, int channel) {
    const int run_length = region.columns * task.inputs;
    const int depth = 9 * task.inputs;
    Floats sums[Cells][Vectors] = {};
    for (int row = region.first_row; row < region.first_row + region.rows; ++row) {
      const float* weights = task.float_weights + weights_offset(channel, depth) +
                             (3 * row + region.first_column) * task.inputs * kBlock;
      const float* runs[Cells];
      UNROLL for (int c = 0; c < Cells; ++c) {
        runs[c] = task.float_input + run_start(task, region, cells[c], row);
      }
      for (int k = 0; k < run_length; ++k, weights += kBlock) {
        UNROLL for (int c = 0; c < Cells; ++c) {
          UNROLL for (int v = 0; v < Vectors; ++v) {
            const float* column = weights + weights_offset(v * kLanes, depth);
            sums[c][v] += runs[c][k] * load<Floats>(column);
          }
        }
      }
    }
    finish(task, cells, channel, sums);
  }
};

#ifdef HAS_INTEGER_KERNEL
struct ByteTile {
  static constexpr int kSums = kMostIntegerSums;

  template <int Cells, int Vectors>
  static void run(const Convolution& task, const Region& region, const int* cells, int channel) {
    const int run_length = region.columns * task.inputs;
    const int depth = 9 * task.inputs / 4;
    Ints totals[Cells][Vectors] = {};
    for (int row = region.first_row; row < region.first_row + region.rows; ++row) {
      const int8_t* weights = task.byte_weights + 4 * weights_offset(channel, depth) +
                              (3 * row + region.first_column) * task.inputs * kBlock;
      const uint8_t* runs[Cells];
      UNROLL for (int c = 0; c < Cells; ++c) {
        runs[c] = task.byte_input + run_start(task, region, cells[c], row);
      }
      for (int k = 0; k < run_length; k += kBlock, weights += kBlock * kBlock) {
        add_block(totals, runs, k, weights, depth);
      }
    }
    Floats sums[Cells][Vectors];
    UNROLL for (int c = 0; c < Cells; ++c) {
      UNROLL for (int v = 0; v < Vectors; ++v) {
        sums[c][v] = __builtin_convertvector(totals[c][v], Floats) *
                     load<Floats>(task.scale + channel + v * kLanes);
      }
    }
    finish(task, cells, channel, sums);
  }

  template <int Cells, int Vectors>
  [[gnu::always_inline]] static void add_block(Ints (&totals)[Cells][Vectors],
                                               const uint8_t* (&runs)[Cells], int k,
                                               const int8_t* weights, int depth) {
    Partial sums[Cells][Vectors];
    UNROLL for (int c = 0; c < Cells; ++c) {
      UNROLL for (int v = 0; v < Vectors; ++v) sums[c][v] = begin_block(totals[c][v]);
    }
    UNROLL for (int i = 0; i < kBlock; i += 4) {
      UNROLL for (int c = 0; c < Cells; ++c) {
        const Ints inputs = Ints{} + load<int32_t>(runs[c] + k + i);
        UNROLL for (int v = 0; v < Vectors; ++v) {
          const int8_t* column = weights + i * kBlock + 4 * weights_offset(v * kLanes, depth);
          sums[c][v] = multiply_add(sums[c][v], inputs, load<Ints>(column));
        }
      }
    }
    UNROLL for (int c = 0; c < Cells; ++c) {
      UNROLL for (int v = 0; v < Vectors; ++v) totals[c][v] = end_block(totals[c][v], sums[c][v]);
    }
  }
};
#endif

// Runs a tile of `count` cells, which is at most Cells.
template <class Tile, int Cells, int Vectors>
void run_tile(const Convolution& task, const Region& region, const int* cells, int count,
              int channel) {
  if constexpr (Cells > 1) {
    if (count < Cells)
      return run_tile<Tile, Cells - 1, Vectors>(task, region, cells, count, channel);
  }
  Tile::template run<Cells, Vectors>(task, region, cells, channel);
}

// Covers the board for some output channels. A region's last two tiles share what is left evenly:
// a small one would leave the arithmetic units waiting on each other.
template <class Tile, int Vectors>
void run_channels(const Convolution& task, int channel) {
  constexpr int kCells = Tile::kSums / Vectors < kMostCells ? Tile::kSums / Vectors : kMostCells;
  for (int i = 0; i < task.layout.region_count; ++i) {
    const Region& region = task.layout.regions[i];
    const int* cells = region.cells;
    for (int left = region.cell_count; left > 0;) {
      const int count = left <= kCells ? left : left < 2 * kCells ? (left + 1) / 2 : kCells;
      run_tile<Tile, kCells, Vectors>(task, region, cells, count, channel);
      cells += count;
      left -= count;
    }
  }
}

template <class Tile>
void convolve(const Convolution& task) {
  int channel = 0;
  if constexpr (kLanes == kBlock) {
    for (; channel + 2 * kBlock <= task.outputs; channel += 2 * kBlock) {
      run_channels<Tile, 2>(task, channel);
    }
  }
  for (; channel < task.outputs; channel += kBlock) {
    run_channels<Tile, kBlock / kLanes>(task, channel);
  }
}

void pool(const Layout& layout, int channels, const float* input, float* output) {
  for (int channel = 0; channel < channels; channel += kLanes) {
    Floats sum{};
    auto highest = load<Floats>(input + layout.cells[0] * channels + channel);
    for (int c = 0; c < layout.cell_count; ++c) {
      const auto values = load<Floats>(input + layout.cells[c] * channels + channel);
      sum += values;
      highest = max(highest, values);
    }
    store(output + channel, sum / static_cast<float>(layout.cell_count));
    store(output + channels + channel, highest);
  }
}

void dense(int inputs, int outputs, const float* weights, const float* bias, const float* input,
           float* output) {
  constexpr int kChains = 4;  // independent sums, to hide the latency of each
  for (int channel = 0; channel < outputs; channel += kLanes) {
    const float* column = weights + weights_offset(channel, inputs);
    Floats sums[kChains] = {load<Floats>(bias + channel)};
    for (int k = 0; k < inputs; k += kChains) {
      UNROLL for (int i = 0; i < kChains; ++i) {
        sums[i] += input[k + i] * load<Floats>(column + (k + i) * kBlock);
      }
    }
    store(output + channel, (sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
}

float dot(int length, const float* a, const float* b) {
  Floats sums{};
  for (int k = 0; k < length; k += kLanes) sums += load<Floats>(a + k) * load<Floats>(b + k);
  float total = 0;
  for (int lane = 0; lane < kLanes; ++lane) total += sums[lane];
  return total;
}

}  // namespace

namespace kernels {

extern const Kernels KERNELS = {
    .name = NAME_OF(KERNELS),
    .convolve_floats = convolve<FloatTile>,
#ifdef HAS_INTEGER_KERNEL
    .convolve_bytes = convolve<ByteTile>,
#else
    .convolve_bytes = nullptr,
#endif
    .pool = pool,
    .dense = dense,
    .dot = dot,
};

}  // namespace kernels
}  // namespace polygames::network
