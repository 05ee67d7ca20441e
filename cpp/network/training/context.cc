#include "cpp/network/training/context.h"

#include <algorithm>

namespace polygames::network::training {
namespace {

Shape with_few_planes(const Shape& shape) {
  shape.check_channels(shape.planes);
  return shape;
}

}  // namespace

Context::Context(const Shape& shape, const Kernels& kernels, int threads)
    : Workspace(with_few_planes(shape), kernels, threads),
      tiling(Tiling::choose(shape.height, shape.width, shape.channels, shape.batch, threads)) {
  const int count = this->threads, widest = std::max(shape.planes, shape.channels);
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
