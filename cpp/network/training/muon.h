// A step of Muon, for matrices of one shape. pypolygames/training/learner/muon.py defines it.
#pragma once

#include <array>
#include <mutex>
#include <span>
#include <vector>

#include "cpp/network/training/arena.h"
#include "cpp/network/training/thread_pool.h"

namespace polygames::network::training {

// Each matrix goes to one thread, so the results do not depend on their number.
class Muon {
 public:
  // Each round replaces x by (a + b G + c G^2) x, where G = x x'.
  struct NewtonSchulz {
    std::array<float, 3> coefficients;
    int rounds;
  };

  // weights = weights * shrink - size * orthogonalised Nesterov momentum
  struct Step {
    float momentum, shrink, size;
  };

  // Throws std::invalid_argument for sizes out of range.
  Muon(int rows, int columns, const NewtonSchulz& iteration, const Kernels& kernels, int threads);

  int rows() const { return rows_; }
  int columns() const { return columns_; }

  // There is one of each for each matrix, and all are contiguous.
  void step(const Step& step, std::span<float* const> weights,
            std::span<const float* const> gradients, std::span<float* const> momenta);

 private:
  struct Scratch {
    Rows direction, transposed, update;
    Rows gram, factor, product, spare;  // square
  };

  void update(const Step& step, float* weights, const float* gradient, float* momentum,
              Scratch& scratch) const;
  float orthogonalize(Scratch& scratch) const;
  void multiply(Rows left, Rows right, Rows result) const;
  void multiply_to_symmetric(Rows left, int depth, Rows right, Rows result) const;

  int rows_, columns_;
  NewtonSchulz iteration_;
  const Kernels& kernels_;
  std::mutex mutex_;  // one step at a time
  Arena arena_;
  ThreadPool pool_;
  std::vector<Scratch> scratch_;  // of each thread
};

}  // namespace polygames::network::training
