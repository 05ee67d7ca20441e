// The 3x3 convolution by Winograd's minimal filtering (Lavin and Gray, "Fast Algorithms for
// Convolutional Neural Networks"), with F(3, 3) or F(4, 3) along each axis.
//
// The weights' transform, in packing.cc, is scaled so that all three have whole coefficients. Bytes
// then transform to shorts with no rounding, and give exactly the sums of the direct convolution.
#pragma once

#include "cpp/network/simd/epilogue.h"

namespace polygames::network {
namespace {

// F(3, 3), at the points 0, 1, -1, 2 and infinity.
template <class Vector>
[[gnu::always_inline]] inline void transform_inputs(const Vector (&d)[5], Vector (&v)[5]) {
  const Vector odd = d[3] - d[1];
  v[0] = odd + 2 * (d[0] - d[2]);
  v[1] = odd - (d[1] + d[2]);
  v[2] = odd + 3 * (d[1] - d[2]);
  v[3] = odd;
  v[4] = (d[4] - d[2]) - 2 * odd;
}

template <class Vector>
[[gnu::always_inline]] inline void transform_products(const Vector (&m)[5], Vector (&y)[3]) {
  const Vector even = m[1] + m[2];
  y[0] = even + m[3] + m[0];
  y[1] = (m[1] - m[2]) + 2 * m[3];
  y[2] = even + 4 * m[3] + m[4];
}

// F(4, 3), at the points 0, 1, -1, 2, -2 and infinity.
template <class Vector>
[[gnu::always_inline]] inline void transform_inputs(const Vector (&d)[6], Vector (&v)[6]) {
  const Vector even1 = d[4] - 4 * d[2], odd1 = d[3] - 4 * d[1];
  const Vector even2 = d[4] - d[2], odd2 = d[3] - d[1];
  v[0] = even2 + 4 * (d[0] - d[2]);
  v[1] = even1 + odd1;
  v[2] = even1 - odd1;
  v[3] = even2 + 2 * odd2;
  v[4] = even2 - 2 * odd2;
  v[5] = (d[5] - d[3]) - 4 * odd2;
}

template <class Vector>
[[gnu::always_inline]] inline void transform_products(const Vector (&m)[6], Vector (&y)[4]) {
  const Vector even1 = m[1] + m[2], odd1 = m[1] - m[2];
  const Vector even2 = m[3] + m[4], odd2 = m[3] - m[4];
  y[0] = even1 + even2 + m[0];
  y[1] = odd1 + 2 * odd2;
  y[2] = even1 + 4 * even2;
  y[3] = odd1 + 8 * odd2 + 2 * m[5];  // with the 2 in the weights, they would not fit in shorts
}

// Calls `visit<size>()`.
template <class Visit>
void with_size(Tiling tiling, Visit visit) {
  tiling.size == 3 ? visit.template operator()<3>() : visit.template operator()<4>();
}

// The sums come out 6 times too large along an axis of F(3, 3), and 24 times along one of F(4, 3).
// Each kind of arithmetic divides by the 9 in that, and the epilogue by the power of two.
struct FloatWinograd : FloatProducts {
  using Activation = float;
  using Values = Floats;
  using Result = Floats;

  static Values widen(const Activation* activations) { return load<Values>(activations); }
  static Sums ninth(Sums sums) { return sums * (1.0f / 9); }
};

#ifdef HAS_SHORT_PRODUCTS
struct ShortWinograd : ShortProducts {
  using Activation = uint8_t;
  using Values = int16_t __attribute__((vector_size(2 * kBlock)));
  using Result = Ints;

  static Values widen(const Activation* activations) {
    return Values(_mm256_cvtepu8_epi16(load<__m128i>(activations)));
  }
  // By the inverse of 9 modulo 2^32, which is right even if the sums have wrapped around.
  static Sums ninth(Sums sums) { return sums * 0x38e38e39u; }
};
#endif

// Each transform runs down the board, and then across. In scratch memory, tiles of every size lie
// the same distance apart:
//   lines     [column][6 points down][16]
//   tiles     [input block][tile across][tile down][point across][point down][16]
//   products  [output block][tile across][tile down][point across][point down][16]
template <class Arithmetic>
struct Winograd {
  using Activation = typename Arithmetic::Activation;
  using Input = typename Arithmetic::Input;
  using Values = typename Arithmetic::Values;
  using Weight = typename Arithmetic::Weight;
  using Sums = typename Arithmetic::Sums;
  using Task = Convolution<Activation, Weight>;

  static constexpr int kGroup = Arithmetic::kGroup;
  static constexpr int kValueLanes = sizeof(Values) / sizeof(Input);
  static constexpr int kLine = kMostPoints * kBlock;
  static constexpr int kTile = kMostPoints * kLine;
  // Each weight serves only a few tiles. From this width on, the processor's own prefetching lags.
  static constexpr int kPrefetchFromInputs = 64;
  static constexpr int kPrefetchDistance = 4096 / sizeof(Weight);

  static void convolve(const Task& task) {
    with_size(task.board.across, [&]<int Across>() {
      with_size(task.board.down, [&]<int Down>() { convolve_tiles<Across, Down>(task); });
    });
  }

  template <int Across, int Down>
  static void convolve_tiles(const Task& task) {
    constexpr float kGain = (Across == 3 ? 2 : 8) * (Down == 3 ? 2 : 8);
    const Board& board = task.board;
    const int tiles = board.across.count * board.down.count;
    // The point at infinity serves only a tile's last column, which may be off the board.
    const int whole_tiles = board.width / Across * board.down.count;
    transform_board<Across, Down>(task);
    for_blocks<kBlocksAtOnce>(task.outputs, [&]<int Blocks>(int block) {
      constexpr int kFinitePoints = (Across + 1) * (Down + 2);
      multiply<Blocks>(task, block, 0, kFinitePoints, tiles);
      multiply<Blocks>(task, block, kFinitePoints, Down + 2, whole_tiles);
      for (int i = 0; i < Blocks; ++i) {
        restore_board<Across, Down>(task, i);
        finish<typename Arithmetic::Result>(task.epilogue, board.cells, block + i,
                                            task.scratch.sums, 1 / kGain);
      }
    });
  }

  // From the input to scratch.tiles, a row of tiles at a time.
  template <int Across, int Down>
  [[gnu::noinline]] static void transform_board(const Task& task) {
    const Board board = task.board;
    auto* const lines = static_cast<Input*>(task.scratch.lines);
    auto* tiles = static_cast<Input*>(task.scratch.tiles);
    const auto* zeros = static_cast<const Activation*>(task.scratch.zeros);
    const int tile_stride = board.down.count * kTile;
    // The columns on either side of the board stay zero.
    clear_line(lines);
    for (int column = board.width; column <= board.across.count * Across; ++column) {
      clear_line(lines + (column + 1) * kLine);
    }
    for (int in = 0; in < task.inputs; in += kBlock, tiles += board.across.count * tile_stride) {
      const Activation* input = task.input + in * board.cells;
      for (int y = 0; y < board.down.count; ++y) {
        const Activation* rows[Down + 2];
        UNROLL for (int i = 0; i < Down + 2; ++i) {
          const int row = y * Down + i - 1;
          rows[i] = row >= 0 && row < board.height ? input + row * board.width * kBlock : zeros;
        }
        transform_columns(rows, board.width, lines + kLine);
        for (int x = 0; x < board.across.count; ++x) {
          transform_rows<Across + 2, Down + 2>(lines + x * Across * kLine,
                                               tiles + x * tile_stride + y * kTile);
        }
      }
    }
  }

  static void clear_line(Input* line) {
    UNROLL for (int i = 0; i < kLine; i += kValueLanes) store(line + i, opaque(Values{}));
  }

  template <int Points>
  [[gnu::always_inline]] static void transform_columns(const Activation* (&rows)[Points], int width,
                                                       Input* lines) {
    for (int column = 0; column < width; ++column, lines += kLine) {
      UNROLL for (int lane = 0; lane < kBlock; lane += kValueLanes) {
        Values cells[Points], points[Points];
        UNROLL for (int i = 0; i < Points; ++i) {
          cells[i] = Arithmetic::widen(rows[i] + column * kBlock + lane);
        }
        transform_inputs(cells, points);
        UNROLL for (int i = 0; i < Points; ++i) store(lines + i * kBlock + lane, points[i]);
      }
    }
  }

  template <int Points, int Rows>
  [[gnu::always_inline]] static void transform_rows(const Input* lines, Input* tile) {
    _Pragma("GCC unroll 6") for (int lane = 0; lane < Rows * kBlock; lane += kValueLanes) {
      Values cells[Points], points[Points];
      UNROLL for (int i = 0; i < Points; ++i) {
        cells[i] = opaque(load<Values>(lines + i * kLine + lane));
      }
      transform_inputs(cells, points);
      UNROLL for (int i = 0; i < Points; ++i) store(tile + i * Rows * kBlock + lane, points[i]);
    }
  }

  // From scratch.tiles to scratch.products, by a product of matrices at each of some points.
  template <int Blocks>
  static void multiply(const Task& task, int block, int first_point, int points, int tiles) {
    constexpr int kVectors = Blocks * kVectorsPerBlock;
    constexpr int kMostTiles = kMostSums / kVectors < 10 ? kMostSums / kVectors : 10;
    const int size = task.inputs * kBlock;
    const int stride = (task.board.across.size + 2) * (task.board.down.size + 2) * size;
    const Weight* weights = task.weights + block * stride + first_point * size;
    for_runs<kMostTiles>(tiles, [&]<int Tiles>(int first) {
      multiply_run<Tiles, kVectors>(task, first * kTile + first_point * kBlock, points, weights,
                                    stride);
    });
  }

  template <int Tiles, int Vectors>
  [[gnu::noinline]] static void multiply_run(const Task& task, int offset, int points,
                                             const Weight* weights, int weight_stride) {
    const int block_stride = task.board.across.count * task.board.down.count * kTile;
    const int inputs = task.inputs;
    const bool prefetches = inputs >= kPrefetchFromInputs && offset < kTile;  // in the first run
    const Input* tiles = static_cast<const Input*>(task.scratch.tiles) + offset;
    float* products = static_cast<float*>(task.scratch.products) + offset;
    for (int point = 0; point < points; ++point, tiles += kBlock, products += kBlock) {
      Sums sums[Tiles][Vectors] = {};
      const Input* block = tiles;
      // The first block is apart from the loop, so that its products need not be added to zeros.
      add_block(sums, block, weights, weight_stride, prefetches);
      weights += kBlock * kBlock;
      for (int in = kBlock; in < inputs; in += kBlock, weights += kBlock * kBlock) {
        add_block(sums, block += block_stride, weights, weight_stride, prefetches);
      }
      UNROLL for (int t = 0; t < Tiles; ++t) {
        UNROLL for (int v = 0; v < Vectors; ++v) {
          store(products + vector_offset(v, block_stride) + t * kTile, sums[t][v]);
        }
      }
    }
  }

  template <int Tiles, int Vectors>
  [[gnu::always_inline]] static void add_block(Sums (&sums)[Tiles][Vectors], const Input* inputs,
                                               const Weight* weights, int weight_stride,
                                               bool prefetches) {
    if (prefetches) {
      UNROLL for (int b = 0; b < Vectors / kVectorsPerBlock; ++b) {
        UNROLL for (int i = 0; i < kBlock; i += kGroup) {
          __builtin_prefetch(weights + b * weight_stride + i * kBlock + kPrefetchDistance, 0, 2);
        }
      }
    }
    UNROLL_PRODUCTS for (int i = 0; i < kBlock; i += kGroup) {
      Sums columns[Vectors];
      UNROLL for (int v = 0; v < Vectors; ++v) {
        columns[v] = load<Sums>(weights + i * kBlock + vector_offset(v, weight_stride, kGroup));
      }
      UNROLL for (int t = 0; t < Tiles; ++t) {
        multiply_add<Arithmetic>(sums[t], Arithmetic::broadcast(inputs + t * kTile + i), columns);
      }
    }
  }

  // From one block of scratch.products to scratch.sums. Cells that hang over the right edge land on
  // the next row, before it is written.
  template <int Across, int Down>
  [[gnu::noinline]] static void restore_board(const Task& task, int block) {
    const Board board = task.board;
    const float* products = static_cast<const float*>(task.scratch.products) +
                            block * board.across.count * board.down.count * kTile;
    auto* const sums = static_cast<float*>(task.scratch.sums);
    for (int x = board.across.count - 1; x >= 0; --x) {
      for (int y = 0; y < board.down.count; ++y) {
        const float* tile = products + (x * board.down.count + y) * kTile;
        float* corner = sums + (y * Down * board.width + x * Across) * kBlock;
        for (int lane = 0; lane < kBlock; lane += kLanes) {
          if ((x + 1) * Across <= board.width) {
            restore_tile<Across, Down, Across>(tile + lane, corner + lane, board.width * kBlock);
          } else {
            restore_tile<Across, Down, Across - 1>(tile + lane, corner + lane,
                                                   board.width * kBlock);
          }
        }
      }
    }
  }

  // Writes the tile's first `Columns`, which need two more points than that.
  template <int Across, int Down, int Columns>
  [[gnu::always_inline]] static void restore_tile(const float* tile, float* corner,
                                                  int row_stride) {
    Sums rows[Down][Across + 2] = {};
    UNROLL for (int x = 0; x < Columns + 2; ++x) {
      Sums points[Down + 2], cells[Down];
      UNROLL for (int y = 0; y < Down + 2; ++y) {
        points[y] = opaque(load<Sums>(tile + (x * (Down + 2) + y) * kBlock));
      }
      transform_products(points, cells);
      UNROLL for (int y = 0; y < Down; ++y) rows[y][x] = opaque(cells[y]);
    }
    UNROLL for (int y = 0; y < Down; ++y) {
      Sums cells[Across];
      transform_products(rows[y], cells);
      UNROLL for (int x = 0; x < Columns; ++x) {
        store(corner + y * row_stride + x * kBlock, Arithmetic::ninth(cells[x]));
      }
    }
  }
};

}  // namespace
}  // namespace polygames::network
