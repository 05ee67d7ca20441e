// A convolution's weights, in the order that each kernel reads them.
#pragma once

#include <vector>

#include "cpp/network/buffers.h"

namespace polygames::network {

// The 3x3 filters of a layer, padded with zeros to whole blocks of channels.
struct Filters {
  Filters(int real_inputs, int real_outputs)
      : inputs(padded(real_inputs)),
        outputs(padded(real_outputs)),
        weights(9 * inputs * outputs),
        bias(outputs) {}

  // The weight for each output. Taps are counted along the window's rows.
  float* row(int tap, int input) { return &weights[(tap * inputs + input) * outputs]; }
  const float* row(int tap, int input) const { return &weights[(tap * inputs + input) * outputs]; }

  int inputs;
  int outputs;
  std::vector<float> weights;
  Buffer<float> bias;
};

// With the Winograd tiles that need the fewest products.
Board tiled_board(int width, int height);

// Products for each pair of channels, over the whole board.
int direct_products(const Board& board);
int winograd_products(const Board& board);
int paired_products(const Board& board);

// Below, G inputs fill four bytes. For integer weights, the filters must hold whole numbers of at
// most 127.

// [outputs / 16][3 rows][inputs / G][3 columns][16][G], of floats or bytes.
template <class Weight>
Buffer<Weight> pack_direct(const Filters& filters);

constexpr int direct_index(int tap, int input, int output, int inputs, int group) {
  const int row = (output / kBlock * 3 + tap / 3) * (inputs / group) + input / group;
  return ((row * 3 + tap % 3) * kBlock + output % kBlock) * group + input % group;
}

// For each 16 outputs: as pack_direct, with the rows g0 + g1 + g2, g0 - g1 + g2, g0, g2 and g1,
// which must all fit a byte. Then the offsets, in 32 bits: [upper or lower row][the columns that
// are off the board: none, left, right or both][16].
Buffer<int8_t> pack_paired(const Filters& filters);

// [outputs / 16][points across][points down][inputs / G][16][G], of floats or shorts.
template <class Weight>
Buffer<Weight> pack_winograd(const Filters& filters, const Board& board);

}  // namespace polygames::network
