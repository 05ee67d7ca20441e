// The arithmetic of the native network. simd/ is compiled once for each instruction set, so this
// header holds plain data only: an inline function here could be linked in its AVX-512 form.
//
// Activations are [channels / 16][cells][16], so that neighbouring cells lie a constant apart.
#pragma once

#include <cstdint>

namespace polygames::network {

// Channels come in blocks of this many; layers are padded with zeros to fit.
inline constexpr int kBlock = 16;

// Integer activations run from 0 to this, so that they are valid as signed or unsigned bytes.
inline constexpr int kMaxActivation = 127;
// Integer Winograd holds 64 times each sum in 32 bits. It cannot overflow if an output's positive
// weights add up to no more than this, and likewise its negative ones.
inline constexpr int kMaxWeightSum = INT32_MAX / 64 / kMaxActivation;

// Of simd/paired.h: the rows of a transformed filter, the offsets that follow them, and the byte
// that stands for a difference of zero. The middle row is for a last one that has no partner.
enum PairedRow : uint8_t { kSumRow, kDifferenceRow, kUpperRow, kLowerRow, kMiddleRow, kPairedRows };
inline constexpr int kPairedOffsets = 8;
inline constexpr uint8_t kPairedZero = 128;

// The most points on a side of a Winograd tile: F(4, 3) has 6, and F(3, 3) has 5.
inline constexpr int kMostPoints = 6;

// The Winograd tiles along one side of the board. The last may hang over the edge.
struct Tiling {
  int size;  // in cells: 3 or 4
  int count;
};

struct Board {
  int width;
  int height;
  int cells;
  Tiling across;
  Tiling down;
};

// Working memory for the kernels. ScratchBuffers gives the sizes.
struct Scratch {
  void* sums;  // of two blocks of outputs, before their epilogue
  // The stages of a Winograd convolution.
  void* lines;
  void* tiles;
  void* products;
  const void* zeros;  // a row of the board
};

// What becomes of a layer's sums: `* scale + bias + residual`, then ReLU.
struct Epilogue {
  const float* scale = nullptr;  // for integer sums only
  const float* bias = nullptr;
  const float* residual = nullptr;  // optional, and may be the same as `floats`
  float* floats = nullptr;          // optional
  uint8_t* bytes = nullptr;         // optional: the output times byte_scale, rounded and capped
  const float* byte_scale = nullptr;
};

// A 3x3 convolution. packing.h gives the order of the weights.
template <class Input, class Weight>
struct Convolution {
  Board board;
  int inputs;   // a multiple of kBlock
  int outputs;  // likewise
  const Input* input;
  const Weight* weights;
  Epilogue epilogue;
  Scratch scratch;
};

template <class Input, class Weight>
using Convolve = void (*)(const Convolution<Input, Weight>&);

// A 3x3 convolution of bit planes. A cell's bits in a group of planes select an entry of `table`,
// which holds all that they add to the nine cells around.
template <class Number>
struct LookUp {
  Board board;
  int groups;
  int outputs;
  const Number* table;  // entries of [9][outputs]
  const float* steps;   // of each output, from a sum of shorts to a float
  // Where each cell's entry begins: [groups][height + 2][width + 2], bordered by an entry of zeros.
  const int* entries;
  // What each cell starts from: [first, middle or last row][likewise the column][outputs].
  const float* initial;
  Epilogue epilogue;
  Scratch scratch;
};

// The numbers in a row of a table network.
inline constexpr int kRowLanes = 32;
inline constexpr int32_t kOpenGate = 8192;

// For measuring the core's peak: independent multiply-adds on registers. Returns how many it made.
using Peak = int64_t (*)(int rounds);

struct Kernels {
  const char* name;
  Convolve<float, float> direct_floats;
  // These four are null where they would be no faster. The integer ones all give the exact sums.
  Convolve<uint8_t, int8_t> direct_bytes = nullptr;
  Convolve<float, float> winograd_floats = nullptr;
  Convolve<uint8_t, int16_t> winograd_bytes = nullptr;
  Convolve<uint8_t, int8_t> paired_bytes = nullptr;
  void (*look_up_floats)(const LookUp<float>&);
  void (*look_up_shorts)(const LookUp<int16_t>&) = nullptr;  // goes with direct_bytes
  // Writes each channel's mean over the board, then each channel's maximum.
  void (*pool)(int cells, int channels, const float* input, float* output);
  // output = weights * input + bias, with weights [outputs / 16][inputs][16].
  void (*dense)(int inputs, int outputs, const float* weights, const float* bias,
                const float* input, float* output);
  // Of two vectors whose length is a multiple of kBlock. The blocks of `a` lie `stride` apart.
  float (*dot)(int length, const float* a, int stride, const float* b);
  // Adds some rows to the sums, and takes others away. Returns the products of the sums' halves,
  // of which the first is held from 0 to kOpenGate.
  int64_t (*shift_sums)(const int16_t* rows, const uint32_t* added, int64_t additions,
                        const uint32_t* removed, int64_t removals, int32_t* sums);
  void (*sum_rows)(const float* rows, const uint32_t* chosen, int64_t count, float* sums);
  void (*add_to_rows)(float* rows, const uint32_t* chosen, int64_t count, const float* addend);
  // Null for an arithmetic that the kernels do not use.
  Peak peak_floats = nullptr;
  Peak peak_shorts = nullptr;
  Peak peak_bytes = nullptr;
};

}  // namespace polygames::network
