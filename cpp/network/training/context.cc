#include "cpp/network/training/context.h"

#include <algorithm>

namespace polygames::network::training {

Context::Context(const Shape& shape, const Kernels& kernels, int threads)
    : shape(shape), kernels(kernels), pool_(threads) {
  const Tiling tiling =
      Tiling::choose(shape.height, shape.width, shape.channels, divide_up(shape.batch, threads));
  const int widest = std::max(shape.planes, shape.channels);
  const auto start = [&](int thread) { return shape.batch * thread / threads; };
  workers_.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) {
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
