// The direct 3x3 convolution. It makes no product with a cell that is off the board.
#pragma once

#include "cpp/network/simd/epilogue.h"

namespace polygames::network {
namespace {

// A run of cells in one row, by some vectors of outputs, is summed in registers. Three columns of
// weights stay in registers too, so an input is loaded once for the three cells that it reaches.
template <class Products>
struct Direct {
  using Input = typename Products::Input;
  using Weight = typename Products::Weight;
  using Sums = typename Products::Sums;
  using Task = Convolution<Input, Weight>;

  static constexpr int kGroup = Products::kGroup;
  static constexpr int kMostVectors = kMostSums >= 20 ? 2 : 1;
  static constexpr int kMostCells = 10;

  static void convolve(const Task& task) {
    in_runs(task, 9 * task.inputs * kBlock, [&]<int Cells, int Vectors>(auto... where) {
      sum_columns<Cells, Vectors>(task, where...);
    });
  }

  // Calls `sum<Cells, Vectors>(column, weights, sums)` for all the board and all the outputs, and
  // finishes them. The weights of blocks of outputs lie `stride` apart.
  template <class Sum>
  static void in_runs(const Task& task, int stride, Sum sum) {
    const Board& board = task.board;
    auto* const sums = static_cast<float*>(task.scratch.sums);
    for_blocks<kBlocksAtOnce>(task.outputs, [&]<int Blocks>(int block) {
      constexpr int kVectors = Blocks * kVectorsPerBlock > 1 ? kMostVectors : 1;
      for (int v = 0; v < Blocks * kVectorsPerBlock; v += kVectors) {
        const Weight* weights = task.weights + block * stride + vector_offset(v, stride, kGroup);
        for_runs<kMostCells>(board.width, [&]<int Cells>(int column) {
          sum.template operator()<Cells, kVectors>(column, weights, sums + v * kLanes);
        });
      }
      for (int i = 0; i < Blocks; ++i) {
        finish<Sums>(task.epilogue, board.cells, block + i, sums + i * board.cells * kBlock);
      }
    });
  }

  // Writes the sums of `Cells` columns of the board, from `column` on.
  template <int Cells, int Vectors>
  [[gnu::noinline]] static void sum_columns(const Task& task, int column, const Weight* weights,
                                            float* target) {
    const int width = task.board.width, height = task.board.height, inputs = task.inputs;
    const int block_stride = task.board.cells * kBlock;
    const bool has_left = column > 0, has_right = column + Cells < width;
    for (int row = 0; row < height; ++row) {
      Sums sums[Cells][Vectors] = {};
      const int top = row > 0 ? row - 1 : row, bottom = row + 1 < height ? row + 1 : row;
      const Weight* next = weights + (top - row + 1) * 3 * inputs * kBlock;
      for (int source = top; source <= bottom; ++source) {
        const Input* run = task.input + (source * width + column) * kBlock;
        for (int in = 0; in < inputs; in += kBlock, run += block_stride) {
          _Pragma("GCC unroll 1") for (int i = 0; i < kBlock; i += kGroup) {
            add_group(sums, run + i, has_left, has_right, next, 9 * inputs * kBlock);
            next += 3 * kGroup * kBlock;
          }
        }
      }
      UNROLL for (int v = 0; v < Vectors; ++v) {
        float* cells = target + vector_offset(v, block_stride) + (row * width + column) * kBlock;
        UNROLL for (int c = 0; c < Cells; ++c) store(cells + c * kBlock, sums[c][v]);
      }
    }
  }

  // Adds the products of one group of inputs, in one row of the window.
  template <int Cells, int Vectors>
  [[gnu::always_inline]] static void add_group(Sums (&sums)[Cells][Vectors], const Input* run,
                                               bool has_left, bool has_right, const Weight* weights,
                                               int weight_stride) {
    Sums taps[3][Vectors];
    UNROLL for (int tap = 0; tap < 3; ++tap) {
      UNROLL for (int v = 0; v < Vectors; ++v) {
        taps[tap][v] =
            load<Sums>(weights + tap * kGroup * kBlock + vector_offset(v, weight_stride, kGroup));
      }
    }
    UNROLL for (int source = -1; source <= Cells; ++source) {
      if ((source < 0 && !has_left) || (source == Cells && !has_right)) continue;
      const Sums inputs = Products::broadcast(run + source * kBlock);
      UNROLL for (int tap = 2; tap >= 0; --tap) {
        const int c = source + 1 - tap;
        if (c >= 0 && c < Cells) multiply_add<Products>(sums[c], inputs, taps[tap]);
      }
    }
  }
};

}  // namespace
}  // namespace polygames::network
