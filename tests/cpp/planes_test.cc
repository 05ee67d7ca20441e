#include "games/core/planes.h"

#include <numeric>

#include "games/core/random.h"
#include "tests/cpp/check.h"

namespace polygames {
namespace {

std::vector<int> random_order(int count, Rng& rng) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int i = count; i > 1; --i) std::swap(order[i - 1], order[rng.below(i)]);
  return order;
}

TEST(permuted_planes_have_each_bit_where_it_was_sent) {
  Rng rng(1);
  for (int trial = 0; trial < 200; ++trial) {
    const PlaneShape shape{1 + rng.below(19), 1 + rng.below(19), rng.below(27)};
    const std::vector<int> cells = random_order(shape.cells(), rng);
    const std::vector<int> images = random_order(shape.bit_planes, rng);
    Planes source(shape), expected(shape), found(shape);
    for (int bit = 0; bit < shape.bit_planes * shape.cells(); ++bit) {
      const int plane = bit / shape.cells(), cell = bit % shape.cells();
      found.set(plane, cell);
      if (rng.below(3) > 0) continue;
      source.set(plane, cell);
      expected.set(images[plane], cells[cell]);
    }
    found.assign_permuted(source, cells, {}, images);
    CHECK(found == expected);
  }
}

}  // namespace
}  // namespace polygames
