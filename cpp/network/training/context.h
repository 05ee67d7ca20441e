// What the layers of one convolutional trunk share besides: its tiling and its workers.
#pragma once

#include <algorithm>
#include <vector>

#include "cpp/network/training/winograd.h"
#include "cpp/network/training/workspace.h"

namespace polygames::network::training {

// Consecutive samples.
struct Slice {
  int begin, end;

  int size() const { return end - begin; }
};

// One thread's share of the batch, and its scratch memory.
struct Worker {
  int index;
  int begin, end;
  int slice_size;
  Winograd winograd;
  float *activation, *gradient;  // a board each

  Slice first_slice() const { return after({begin, begin}); }
  // It is empty after the last.
  Slice after(Slice slice) const { return {slice.end, std::min(slice.end + slice_size, end)}; }
};

class Context : public Workspace {
 public:
  Context(const Shape& shape, const Kernels& kernels, int threads);

  int cells() const { return shape.height * shape.width; }
  BoardSize board(int channels) const { return {cells(), padded(channels)}; }

  // A board for each sample.
  Rows boards(int channels) { return arena.rows(shape.batch, cells() * padded(channels)); }

  // Calls work(worker) on every thread. A sample always goes to the same one.
  template <class Work>
  void on_each_thread(const Work& work) {
    pool_.run([&](int thread) { work(workers_[thread]); });
  }

  const Tiling tiling;

 private:
  std::vector<Worker> workers_;
};

}  // namespace polygames::network::training
