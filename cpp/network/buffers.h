// Memory for the kernels.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include "cpp/network/kernels.h"

namespace polygames::network {

// A vector load that straddles two cache lines costs two.
template <class Item>
struct CacheAligned {
  using value_type = Item;
  static constexpr std::align_val_t kAlignment{64};

  CacheAligned() = default;
  template <class Other>
  explicit CacheAligned(const CacheAligned<Other>&) {}
  Item* allocate(size_t count) {
    return static_cast<Item*>(::operator new(count * sizeof(Item), kAlignment));
  }
  void deallocate(Item* items, size_t) { ::operator delete(items, kAlignment); }
  bool operator==(const CacheAligned&) const = default;
};

template <class Item>
using Buffer = std::vector<Item, CacheAligned<Item>>;

constexpr int padded(int channels) { return (channels + kBlock - 1) / kBlock * kBlock; }

// Where a cell's channel lies among activations.
constexpr int activation_index(int cell, int channel, int cells) {
  return (channel / kBlock * cells + cell) * kBlock + channel % kBlock;
}

// Owns a Scratch. Every item in one is at most as large as a float.
class ScratchBuffers {
 public:
  // Makes room for layers of up to `inputs` channels.
  void resize(const Board& board, int inputs) {
    const int rows = board.down.count * board.down.size;
    const int columns = board.across.count * board.across.size;
    const int tiles = board.across.count * board.down.count;
    sums_.resize(2 * kBlock * rows * columns);
    lines_.resize(kBlock * (columns + 2) * kMostPoints);
    tiles_.resize(inputs * tiles * kMostPoints * kMostPoints);
    products_.resize(2 * kBlock * tiles * kMostPoints * kMostPoints);
    zeros_.resize(kBlock * board.width);
  }

  Scratch get() {
    return {sums_.data(), lines_.data(), tiles_.data(), products_.data(), zeros_.data()};
  }

 private:
  Buffer<float> sums_, lines_, tiles_, products_, zeros_;
};

}  // namespace polygames::network
