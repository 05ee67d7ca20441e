#include "cpp/network/training/winograd.h"

#include <algorithm>

namespace polygames::network::training {
namespace {

// A slice has up to a tile for every this many channels. With fewer, fetching the filters takes
// longer than multiplying by them; with more, the slice leaves the cache. Timed on Zens.
constexpr int kChannelsPerTile = 2;
constexpr int kLeastTiles = 16;

Axis cut(int length, int tile) { return {length, tile, divide_up(length, tile), tile + kTaps - 1}; }

// Longer tiles have larger transformed filters, so they must save more than the cells they waste.
Axis best_cut(int length) {
  const auto cost = [](const Axis& axis) { return axis.tiles * (axis.points + axis.tile); };
  Axis best = cut(length, 1);
  for (int tile = 2; tile <= kLongestTile; ++tile) {
    if (cost(cut(length, tile)) < cost(best)) best = cut(length, tile);
  }
  return best;
}

// A transform touches every point's matrix. A gap keeps them in different sets of the cache.
Rows matrices(Arena& arena, int count, ptrdiff_t size) {
  return arena.rows(count, (size / kBlock | 1) * kBlock);
}

}  // namespace

Tiling Tiling::choose(int height, int width, int channels, int batch, int threads) {
  const int boards = divide_up(batch, std::clamp(threads, 1, batch));
  Tiling tiling{best_cut(height), best_cut(width), 1};
  const int tiles = std::max(kLeastTiles, channels / kChannelsPerTile);
  // Slices are of one size, as a short one costs nearly as much as the others.
  tiling.slice = divide_up(boards, divide_up(boards, divide_up(tiles, tiling.tiles())));
  return tiling;
}

Winograd::Winograd(const Kernels& kernels, Arena& arena, const Tiling& tiling, int inputs,
                   int outputs)
    : kernels_(kernels), tiling_(tiling) {
  const ptrdiff_t widest = padded(std::max(inputs, outputs));
  const ptrdiff_t rows = tiling.slice * tiling.tiles();
  filters_ = matrices(arena, tiling.points(), padded(inputs) * padded(outputs));
  filter_gradient_ = matrices(arena, tiling.points(), padded(inputs) * padded(outputs));
  // Each point's output replaces the input of the point before, which is still in the L1 cache.
  output_ = matrices(arena, tiling.points() + 1, rows * widest);
  input_ = {output_[1], output_.step};
  output_gradient_ = matrices(arena, tiling.points(), rows * padded(outputs));
  const ptrdiff_t line = widest * tiling.across.points * tiling.across.tiles;
  for (float** board : {&halfway_, &zeros_, &sink_}) {
    *board = arena.allocate(std::max(tiling.down.length, kTaps) * line);
  }
}

void Winograd::begin_forward(int inputs, int outputs, const float* filters) {
  inputs_ = inputs;
  outputs_ = outputs;
  set_filters(inputs, padded(outputs), filters);
}

void Winograd::set_input(int board, const float* input) {
  to_points(Operand::kInput, padded(inputs_), input, input_, board);
}

void Winograd::forward(int boards, Prefetches& prefetches) {
  const int inputs = padded(inputs_), outputs = padded(outputs_);
  for (int point = 0; point < tiling_.points(); ++point) {
    kernels_.multiply({.rows = boards * tiling_.tiles(),
                       .depth = inputs_,
                       .columns = outputs,
                       .left = {input_[point], inputs},
                       .right = {filters_[point], outputs},
                       .result = {output_[point], outputs},
                       .prefetches = &prefetches});
  }
}

void Winograd::get_output(int board, float* output) {
  to_cells(Operand::kOutput, padded(outputs_), output_, board, output);
}

void Winograd::begin_backward(int inputs, int outputs, const float* filters) {
  inputs_ = inputs;
  outputs_ = outputs;
  has_filter_gradient_ = false;
  wants_input_gradient_ = filters != nullptr;
  if (wants_input_gradient_) set_filters(outputs, padded(inputs), filters);
}

void Winograd::set_output_gradient(int board, const float* gradient) {
  to_points(Operand::kOutput, padded(outputs_), gradient, output_gradient_, board);
}

void Winograd::backward(int boards, Prefetches& prefetches) {
  const int inputs = padded(inputs_), outputs = padded(outputs_), tiles = boards * tiling_.tiles();
  for (int point = 0; point < tiling_.points(); ++point) {
    kernels_.multiply({.rows = inputs_,
                       .depth = tiles,
                       .columns = outputs,
                       .left = {input_[point], inputs},
                       .right = {output_gradient_[point], outputs},
                       .result = {filter_gradient_[point], outputs},
                       .transposed = true,
                       .accumulate = has_filter_gradient_,
                       .prefetches = &prefetches});
    if (!wants_input_gradient_) continue;
    kernels_.multiply({.rows = tiles,
                       .depth = outputs_,
                       .columns = inputs,
                       .left = {output_gradient_[point], outputs},
                       .right = {filters_[point], inputs},
                       .result = {input_[point], inputs},
                       .prefetches = &prefetches});
  }
  has_filter_gradient_ = true;
}

void Winograd::get_input_gradient(int board, float* gradient) {
  to_cells(Operand::kInput, padded(inputs_), input_, board, gradient);
}

void Winograd::get_filter_gradient(float* gradient) {
  const int columns = padded(outputs_);
  for (int row = 0; row < inputs_; ++row, gradient += kTaps * kTaps * columns) {
    to_cells(Operand::kFilter, columns, filter_gradient_, row, gradient);
  }
}

void Winograd::set_filters(int rows, int columns, const float* filters) {
  for (int row = 0; row < rows; ++row, filters += kTaps * kTaps * columns) {
    to_points(Operand::kFilter, columns, filters, filters_, row);
  }
}

Winograd::Passes Winograd::passes(Operand operand, int channels, const Rows& points) const {
  Axis down = tiling_.down, across = tiling_.across;
  if (operand == Operand::kFilter) {  // a board of one tile
    down.length = across.length = kTaps;
    down.tiles = across.tiles = 1;
  }
  // Halfway, a board is [height][points across][tiles across][channels].
  const int run = across.tiles * channels;
  return {.across = {.operand = operand,
                     .axis = across,
                     .lines = down.length,
                     .run = channels,
                     .cell_step = channels,
                     .cell_line_step = across.length * channels,
                     .point_step = run,
                     .point_line_step = across.points * run,
                     .tile_step = channels,
                     .zeros = zeros_,
                     .sink = sink_},
          .down = {.operand = operand,
                   .axis = down,
                   .lines = across.points,
                   .run = run,
                   .cell_step = across.points * run,
                   .cell_line_step = run,
                   .point_step = across.points * points.step,
                   .point_line_step = points.step,
                   .tile_step = run,
                   .zeros = zeros_,
                   .sink = sink_}};
}

void Winograd::to_points(Operand operand, int channels, const float* cells, const Rows& points,
                         int index) {
  const auto [across, down] = passes(operand, channels, points);
  kernels_.to_points(across, cells, halfway_);
  kernels_.to_points(down, halfway_, points.data + index * down.axis.tiles * down.tile_step);
}

void Winograd::to_cells(Operand operand, int channels, const Rows& points, int index,
                        float* cells) {
  const auto [across, down] = passes(operand, channels, points);
  kernels_.to_cells(down, points.data + index * down.axis.tiles * down.tile_step, halfway_);
  kernels_.to_cells(across, halfway_, cells);
}

}  // namespace polygames::network::training
