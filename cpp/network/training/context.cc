#include "cpp/network/training/context.h"

#include <algorithm>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

// With these, the offsets within a board, a filter or a slice fit in an int.
constexpr int kMostBatch = 1 << 16, kMostChannels = 1 << 13;
constexpr double kLargestBoard = 1 << 26;  // cells times padded channels

const Shape& checked(const Shape& shape) {
  require(std::min({shape.batch, shape.height, shape.width}) > 0,
          "a trunk's sizes must be positive");
  require(shape.batch <= kMostBatch, "the batch is too large");
  require(std::max({shape.batch, shape.height, shape.width}) > 1,
          "batch norm needs more than one value for each channel");
  shape.check_channels(shape.planes);
  shape.check_channels(shape.channels);
  return shape;
}

}  // namespace

void Shape::check_channels(int64_t count) const {
  require(count > 0, "a trunk's sizes must be positive");
  require(count <= kMostChannels &&
              1.0 * height * width * padded(static_cast<int>(count)) <= kLargestBoard,
          "the trunk is too large");
}

Context::Context(const Shape& shape, const Kernels& kernels, int threads)
    : shape(checked(shape)),
      kernels(kernels),
      tiling(Tiling::choose(shape.height, shape.width, shape.channels, shape.batch, threads)),
      pool_(std::min(threads, shape.batch)) {
  const int count = std::min(threads, shape.batch), widest = std::max(shape.planes, shape.channels);
  const auto start = [&](int thread) { return shape.batch * thread / count; };
  workers_.reserve(count);
  for (int thread = 0; thread < count; ++thread) {
    workers_.push_back({.index = thread,
                        .begin = start(thread),
                        .end = start(thread + 1),
                        .slice_size = tiling.slice,
                        .winograd = Winograd(kernels, arena, tiling, widest, shape.channels),
                        .activation = arena.allocate(cells() * padded(widest)),
                        .gradient = arena.allocate(cells() * padded(widest))});
  }
}

}  // namespace polygames::network::training
