// The arithmetic of a training step. As in ../kernels.h, this header holds plain data only.
//
// A board is [cells][channels], with no border. Channels are a multiple of kBlock.
#pragma once

#include <cstddef>
#include <cstdint>

namespace polygames::network::training {

// The longest Winograd tile. Rounding errors about double with each further cell.
inline constexpr int kLongestTile = 9;
inline constexpr int kTaps = 3;  // along each side of a filter

// One side of a board, cut into tiles. The last may reach past the edge.
struct Axis {
  int length;
  int tile;    // in cells
  int tiles;   // how many
  int points;  // of a transformed tile: tile + kTaps - 1
};

// Winograd's convolution is output = A'((G filter) * (B' input)), where * is point by point.
enum class Operand : uint8_t { kInput, kFilter, kOutput };

// A transform along one axis, of several lines at once. Steps are in floats.
struct Transform {
  Operand operand;
  Axis axis;
  int lines;
  int run;  // how many adjacent floats each cell or point has
  ptrdiff_t cell_step, cell_line_step;
  ptrdiff_t point_step, point_line_step, tile_step;
  // These stand in for cells off the board, to spare a branch. Each is as long as all the lines.
  const float* zeros;
  float* sink;
};

template <class Number>
struct Matrix {
  Number* data;
  ptrdiff_t step;  // from row to row
};

// Memory that will soon be needed, as a stack of ranges. A product fetches it into the L2 cache a
// line at a time, between its multiplications, which would otherwise leave the memory bus idle.
struct Prefetches {
  struct Range {
    const char *begin, *end;
  };
  static constexpr int kMostRanges = 8;
  Range ranges[kMostRanges];
  int count;
};

// result = left x right, where left is [rows][depth] and right is [depth][columns].
struct Product {
  int rows, depth;
  int columns;  // a multiple of kBlock
  Matrix<const float> left, right;
  Matrix<float> result;
  bool transposed = false;  // left is stored as [depth][rows]
  bool accumulate = false;  // adds to the result
  Prefetches* prefetches = nullptr;
};

struct BoardSize {
  int cells, channels;
};

// output = ReLU(input * scale + shift + bias + skip)
struct Activation {
  const float* input;
  const float *scale, *shift;  // for each channel
  const float* bias;           // for each channel; may be null
  const float* skip;           // may be null
  float* output;
};

// result = gradient + skip where the activation is positive, and 0 elsewhere.
struct ActivationGradient {
  const float* activation;
  const float* gradient;
  const float* skip;  // may be null, or the same as result
  float* result;
  const float* input;  // of the batch norm before the activation
  const float* mean;   // of that input, for each channel
  float* sums;         // [2][channels]: of result, then of result * (input - mean)
};

// result = gradient * scale + input * slope + offset
struct NormGradient {
  const float *gradient, *input;
  const float *scale, *slope, *offset;  // for each channel
  float* result;
};

// Of one array of weights, with its gradient and the running means of that and of its square.
struct AdamStep {
  ptrdiff_t size;
  float* weights;
  const float* gradient;
  float *mean, *square;
  float mean_share, square_share;  // that this gradient takes
  // weights = weights * shrink - step * mean / (sqrt(square) * correction + epsilon)
  float shrink, step, correction, epsilon;
};

struct Kernels {
  const char* name;
  // Multiplies by B', G or A. The other direction multiplies by their transposes.
  void (*to_points)(const Transform&, const float* cells, float* points);
  void (*to_cells)(const Transform&, const float* points, float* cells);
  void (*multiply)(const Product&);

  // Writes each channel's mean, then each one's sum of squared deviations from it.
  void (*moments)(BoardSize, const float* input, float* output);
  void (*activate)(BoardSize, const Activation&);
  void (*activation_gradient)(BoardSize, const ActivationGradient&);
  void (*norm_gradient)(BoardSize, const NormGradient&);

  // Writes each channel's mean, then each one's maximum; and the first cell with that maximum.
  void (*pool)(BoardSize, const float* input, float* pooled, int32_t* argmax);
  void (*add_pool_gradient)(BoardSize, const float* pooled_gradient, const int32_t* argmax,
                            float* gradient);

  void (*adam)(const AdamStep&);
};

}  // namespace polygames::network::training
