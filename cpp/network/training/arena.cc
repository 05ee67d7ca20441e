#include "cpp/network/training/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace polygames::network::training {
namespace {

constexpr size_t kCacheLine = 64;
constexpr size_t kHugePage = size_t{2} << 20;
#ifdef __SANITIZE_ADDRESS__
constexpr size_t kAlignment = kCacheLine, kLeastChunk = kCacheLine;  // it sees only a chunk's ends
#else
constexpr size_t kAlignment = kHugePage, kLeastChunk = 4 * kHugePage;
#endif

size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

Arena::~Arena() {
  for (void* chunk : chunks_) std::free(chunk);
}

void* Arena::allocate_bytes(size_t bytes) {
  bytes = round_up(bytes, kCacheLine);
  if (bytes > room_) {
    const size_t size = round_up(std::max(bytes, kLeastChunk), kAlignment);
    void*& chunk = chunks_.emplace_back();
    if (posix_memalign(&chunk, kAlignment, size) != 0) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
    // With small pages a step misses the TLB often, and fills the L2 cache's sets unevenly.
    madvise(chunk, size, MADV_HUGEPAGE);
#endif
    next_ = static_cast<char*>(chunk);
    room_ = size;
  }
  void* memory = std::memset(next_, 0, bytes);
  next_ += bytes;
  room_ -= bytes;
  return memory;
}

}  // namespace polygames::network::training
