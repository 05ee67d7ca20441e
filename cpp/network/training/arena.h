// Memory for the kernels.
#pragma once

#include <cstddef>
#include <vector>

#include "cpp/network/training/rows.h"

namespace polygames::network::training {

// Hands out zeroed memory, aligned to cache lines, which lasts as long as it does.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  template <class Number = float>
  Number* allocate(ptrdiff_t count) {
    return static_cast<Number*>(allocate_bytes(count * sizeof(Number)));
  }
  Rows rows(ptrdiff_t count, ptrdiff_t length) { return {allocate(count * length), length}; }

 private:
  void* allocate_bytes(size_t bytes);

  std::vector<void*> chunks_;
  char* next_ = nullptr;
  size_t room_ = 0;
};

}  // namespace polygames::network::training
