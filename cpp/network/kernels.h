// The arithmetic of the native network. simd/ is compiled once for each instruction set, so this
// header holds plain data only: an inline function here could be linked in its AVX-512 form.
//
// Activations are channels-last, on a board with a border of zeros one cell wide.
#pragma once

#include <cstdint>

namespace polygames::network {

// Channels come in blocks of this many; layers are padded with zeros to fit.
inline constexpr int kBlock = 16;

// Integer activations run from 0 to this, so that they are valid as signed or unsigned bytes.
inline constexpr int kMaxActivation = 127;
// Without a dot-product instruction, the products of a block of inputs are summed in two 16-bit
// halves. Keeping each half's positive weights, and its negative ones, within this cannot overflow.
inline constexpr int kMaxWeightSum = INT16_MAX / kMaxActivation;

// Cells whose 3x3 windows have the same part off the board. Its zeros need not be multiplied, which
// saves a sixth of the work on a small board.
struct Region {
  const int* cells;
  int cell_count;
  int first_row, rows;        // of the window, from 0
  int first_column, columns;  // likewise
};

struct Layout {
  int cell_count;
  const int* cells;  // where each real cell lies on the bordered board
  int row_stride;    // in cells
  int region_count;
  const Region* regions;  // together they hold each cell once
};

// A 3x3 convolution, then `* scale + bias + residual`, then ReLU.
struct Convolution {
  Layout layout;
  int inputs;   // a multiple of kBlock, if they are integers
  int outputs;  // a multiple of kBlock
  // Either floats, with weights [outputs / 16][9 * inputs][16] ...
  const float* float_input;
  const float* float_weights;
  // ... or integers, with weights [outputs / 16][9 * inputs / 4][16][4] and a scale per output.
  const uint8_t* byte_input;
  const int8_t* byte_weights;
  const float* scale;

  const float* bias;
  const float* residual;  // may be null, or the same as float_output
  float* float_output;    // may be null
  uint8_t* byte_output;   // may be null; the output times byte_scale, rounded and capped
  const float* byte_scale;
};

struct Kernels {
  const char* name;
  void (*convolve_floats)(const Convolution&);
  void (*convolve_bytes)(const Convolution&);  // null where integers would be no faster
  // Writes each channel's mean over the board, then each channel's maximum.
  void (*pool)(const Layout&, int channels, const float* input, float* output);
  // output = weights * input + bias, with weights [outputs / 16][inputs][16].
  void (*dense)(int inputs, int outputs, const float* weights, const float* bias,
                const float* input, float* output);
  // Of two vectors whose length is a multiple of kBlock.
  float (*dot)(int length, const float* a, const float* b);
};

}  // namespace polygames::network
