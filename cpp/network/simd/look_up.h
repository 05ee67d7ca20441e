// The 3x3 convolution of bit planes, by tables of floats or of shorts.
#pragma once

#include <cstddef>
#include <type_traits>

#include "cpp/network/simd/epilogue.h"

namespace polygames::network {
namespace {

// The sums of some blocks of outputs, in one cell.
template <class Number, int Blocks>
struct EntrySums;

template <int Blocks>
struct EntrySums<float, Blocks> {
  Floats vectors[Blocks * kVectorsPerBlock] = {};

  Floats plus(int v, Floats initial, const float* /*steps*/) const { return initial + vectors[v]; }
};

template <int Blocks>
struct EntrySums<int16_t, Blocks> {
  using Half = int16_t __attribute__((vector_size(2 * kLanes)));
  static constexpr int kHalves = Blocks * kVectorsPerBlock;
  static constexpr bool kIsWhole = kHalves % 2 == 0;
  std::conditional_t<kIsWhole, Shorts, Half> vectors[kIsWhole ? kHalves / 2 : kHalves] = {};

  Floats plus(int v, Floats initial, const float* steps) const {
    Half halves[kHalves];
    std::memcpy(halves, vectors, sizeof halves);
    return initial + __builtin_convertvector(widen(halves[v]), Floats) * load<Floats>(steps);
  }

  // GCC 12 would convert a vector in two parts.
  static Ints widen(Half half) {
#if defined(__AVX512F__)
    return Ints(_mm512_maskz_cvtepi16_epi32(0xffff, __m256i(half)));
#elif defined(__AVX2__)
    return Ints(_mm256_cvtepi16_epi32(__m128i(half)));
#else
    return __builtin_convertvector(half, Ints);
#endif
  }
};

// Writes the sums of some blocks of outputs.
template <int Blocks, class Number>
[[gnu::noinline]] void add_entries(const LookUp<Number>& task, int block, float* target) {
  const int width = task.board.width, height = task.board.height, groups = task.groups;
  const ptrdiff_t outputs = task.outputs, line = width + 2;
  const int block_stride = task.board.cells * kBlock;
  const Number* const table = task.table + block * kBlock;
  const float* const steps = task.steps + block * kBlock;
  const auto part = [](int index, int count) { return index == 0 ? 0 : index + 1 < count ? 1 : 2; };
  for (int row = 0; row < height; ++row) {
    const float* initials = task.initial + 3 * part(row, height) * outputs + block * kBlock;
    const int* entries = task.entries + row * line;
    for (int column = 0; column < width; ++column, target += kBlock) {
      EntrySums<Number, Blocks> sums;
      for (int group = 0; group < groups; ++group) {
        const int* window = entries + group * (height + 2) * line + column;
        UNROLL for (int tap = 0; tap < 9; ++tap) {
          const Number* entry = table + tap * outputs + window[tap / 3 * line + tap % 3];
          UNROLL for (auto& sum : sums.vectors) {
            sum += load<std::remove_reference_t<decltype(sum)>>(entry);
            entry += sizeof sum / sizeof *entry;
          }
        }
      }
      const float* initial = initials + part(column, width) * outputs;
      UNROLL for (int v = 0; v < Blocks * kVectorsPerBlock; ++v) {
        store(target + vector_offset(v, block_stride),
              sums.plus(v, load<Floats>(initial + v * kLanes), steps + v * kLanes));
      }
    }
  }
}

template <class Number>
void look_up(const LookUp<Number>& task) {
  const int cells = task.board.cells;
  auto* const sums = static_cast<float*>(task.scratch.sums);
  for_blocks<2>(task.outputs, [&]<int Blocks>(int block) {
    add_entries<Blocks>(task, block, sums);
    for (int i = 0; i < Blocks; ++i) {
      finish<Floats>(task.epilogue, cells, block + i, sums + i * cells * kBlock);
    }
  });
}

}  // namespace
}  // namespace polygames::network
