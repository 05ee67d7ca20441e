// What the layers of one trunk share: sizes, memory, threads, and the list of their parameters.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <utility>
#include <vector>

#include "cpp/network/training/arena.h"
#include "cpp/network/training/kernels.h"
#include "cpp/network/training/thread_pool.h"
#include "cpp/network/training/winograd.h"

namespace polygames::network::training {

struct Shape {
  int batch, height, width;
  int planes;    // of the input
  int channels;  // of the trunk

  void check_channels(int64_t count) const;  // that a board may have so many
};

// The caller's arrays, which are contiguous and not padded.
struct Parameter {
  std::vector<int> shape;
  const float* values = nullptr;  // during the forward pass
  float* gradient = nullptr;      // during the backward pass
};

// Of one batch norm, during the forward pass. The arrays are the caller's.
struct RunningStatistics {
  float *mean = nullptr, *variance = nullptr;
  double momentum = 0;  // the share that the batch's own take
  double epsilon = 0;
};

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

class Context {
 public:
  // It uses no more threads than there are samples. Throws for sizes out of range.
  Context(const Shape& shape, const Kernels& kernels, int threads);

  int cells() const { return shape.height * shape.width; }
  BoardSize board(int channels) const { return {cells(), padded(channels)}; }
  int threads() const { return static_cast<int>(workers_.size()); }

  // A board for each sample.
  Rows boards(int channels) { return arena.rows(shape.batch, cells() * padded(channels)); }

  Parameter& add_parameter(std::vector<int> sizes) {
    parameters.push_back({.shape = std::move(sizes)});
    return parameters.back();
  }

  // Calls work(worker) on every thread. A sample always goes to the same one.
  template <class Work>
  void on_each_thread(const Work& work) {
    pool_.run([&](int thread) { work(workers_[thread]); });
  }

  const Shape shape;
  const Kernels& kernels;
  const Tiling tiling;
  Arena arena;
  // In the order in which the layers were made.
  std::deque<Parameter> parameters;
  std::deque<RunningStatistics> statistics;

 private:
  std::vector<Worker> workers_;
  ThreadPool pool_;
};

}  // namespace polygames::network::training
