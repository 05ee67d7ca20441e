// A 3x3 convolution and its gradients by Winograd's method, for one thread.
#pragma once

#include "cpp/network/training/arena.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {

// How boards are cut into tiles, and how many boards are transformed before they are multiplied.
struct Tiling {
  Axis down, across;
  int slice;

  // For layers with up to this many channels, and a batch that these threads share.
  static Tiling choose(int height, int width, int channels, int batch, int threads);

  int tiles() const { return down.tiles * across.tiles; }
  int points() const { return down.points * across.points; }
};

// It holds one layer's transformed filters and one slice of the batch, which stay in the cache
// while it works through that layer. Boards are numbered within the slice.
//
// The backward pass is the transpose of the forward one, so that both gradients share one
// transform. It transforms the inputs again, which is quicker than fetching them from memory.
class Winograd {
 public:
  // For layers with up to this many inputs, and this many outputs.
  Winograd(const Kernels& kernels, Arena& arena, const Tiling& tiling, int inputs, int outputs);

  // The filters are [inputs][3][3][padded outputs].
  void begin_forward(int inputs, int outputs, const float* filters);
  void set_input(int board, const float* input);
  void forward(int boards, Prefetches& prefetches);
  void get_output(int board, float* output);

  // The filters are [outputs][3][3][padded inputs], or null if the inputs need no gradient.
  void begin_backward(int inputs, int outputs, const float* filters);
  void set_output_gradient(int board, const float* gradient);
  void backward(int boards, Prefetches& prefetches);  // after set_input() too
  void get_input_gradient(int board, float* gradient);
  // Summed since begin_backward(), as [inputs][3][3][padded outputs].
  void get_filter_gradient(float* gradient);

 private:
  // The two transforms between [height][width][channels] and [points][tiles][channels].
  struct Passes {
    Transform across, down;
  };

  Passes passes(Operand operand, int channels, const Rows& points) const;
  void to_points(Operand operand, int channels, const float* cells, const Rows& points, int index);
  void to_cells(Operand operand, int channels, const Rows& points, int index, float* cells);
  void set_filters(int rows, int columns, const float* filters);

  const Kernels& kernels_;
  Tiling tiling_;
  int inputs_ = 0, outputs_ = 0;
  bool wants_input_gradient_ = false, has_filter_gradient_ = false;

  // Each has a matrix for each point.
  Rows filters_, filter_gradient_;
  Rows output_, input_, output_gradient_;  // the input's gradient takes the input's place
  float* halfway_;                         // a board that is transformed across, but not down
  float *zeros_, *sink_;
};

}  // namespace polygames::network::training
