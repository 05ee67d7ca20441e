#include "cpp/network/training/muon.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

constexpr int kMostRows = 1 << 13, kMostColumns = 1 << 17;
constexpr float kLeastNorm = 1e-12F;

}  // namespace

Muon::Muon(int rows, int columns, const NewtonSchulz& iteration, const Kernels& kernels,
           int threads)
    : rows_(rows), columns_(columns), iteration_(iteration), kernels_(kernels), pool_(threads) {
  require(rows > 0 && rows <= kMostRows && columns > 0 && columns <= kMostColumns,
          "the matrices' sizes are out of range");
  require(iteration.rounds > 0, "the iteration needs a round");
  const auto wide = [&] { return arena_.rows(rows, padded(columns)); };
  const auto square = [&] { return arena_.rows(rows, padded(rows)); };
  for (int thread = 0; thread < threads; ++thread) {
    scratch_.push_back({wide(), arena_.rows(columns, padded(rows)), wide(), square(), square(),
                        square(), square()});
  }
}

void Muon::step(const Step& step, std::span<float* const> weights,
                std::span<const float* const> gradients, std::span<float* const> momenta) {
  require(gradients.size() == weights.size() && momenta.size() == weights.size(),
          "each matrix needs a gradient and a momentum");
  const std::scoped_lock lock(mutex_);
  pool_.run([&](int thread) {
    for (size_t i = thread; i < weights.size(); i += scratch_.size()) {
      update(step, weights[i], gradients[i], momenta[i], scratch_[thread]);
    }
  });
}

void Muon::update(const Step& step, float* weights, const float* gradient, float* momentum,
                  Scratch& scratch) const {
  const auto [kept, shrink, size] = step;
  for (int row = 0; row < rows_; ++row, gradient += columns_, momentum += columns_) {
    float* direction = scratch.direction[row];
    for (int i = 0; i < columns_; ++i) {
      momentum[i] += (1 - kept) * (gradient[i] - momentum[i]);
      direction[i] = gradient[i] + kept * (momentum[i] - gradient[i]);
    }
  }
  const float scale = size / orthogonalize(scratch);
  for (int row = 0; row < rows_; ++row, weights += columns_) {
    const float* update = scratch.update[row];
    for (int i = 0; i < columns_; ++i) weights[i] = weights[i] * shrink - scale * update[i];
  }
}

// Writes the update, but for a division by what it returns. The rounds multiply x by factors that
// depend only on its Gram matrix, which is far smaller, so x itself is multiplied once.
float Muon::orthogonalize(Scratch& scratch) const {
  auto& [direction, transposed, update, gram, factor, product, spare] = scratch;
  const auto [a, b, c] = iteration_.coefficients;
  const ptrdiff_t size = rows_ * gram.step;

  transpose(direction, rows_, columns_, transposed);
  multiply_to_symmetric(direction, columns_, transposed, gram);
  float trace = 0;
  for (int row = 0; row < rows_; ++row) trace += gram[row][row];
  const float norm = std::max(std::sqrt(trace), kLeastNorm), scale = 1 / (norm * norm);
  for (ptrdiff_t i = 0; i < size; ++i) gram.data[i] *= scale;

  for (int round = 0; round < iteration_.rounds; ++round) {
    if (round > 0) {
      multiply_to_symmetric(factor, rows_, gram, spare);
      multiply_to_symmetric(spare, rows_, factor, gram);
    }
    multiply_to_symmetric(gram, rows_, gram, factor);
    for (ptrdiff_t i = 0; i < size; ++i) factor.data[i] = b * gram.data[i] + c * factor.data[i];
    for (int row = 0; row < rows_; ++row) factor[row][row] += a;
    if (round == 0) {
      std::copy_n(factor.data, size, product.data);
    } else {
      multiply(factor, product, spare);  // rounding leaves this one too far from symmetric
      std::swap(product, spare);
    }
  }
  multiply(product, direction, update);
  return norm;
}

// It finds each band of rows from the diagonal on, and copies that to the band of columns.
void Muon::multiply_to_symmetric(Rows left, int depth, Rows right, Rows result) const {
  constexpr int kBand = 2 * kBlock;
  for (int first = 0; first < rows_; first += kBand) {
    const int end = std::min(first + kBand, rows_);
    kernels_.multiply({.rows = end - first,
                       .depth = depth,
                       .columns = static_cast<int>(result.step) - first,
                       .left = {left[first], left.step},
                       .right = {right.data + first, right.step},
                       .result = {result[first] + first, result.step}});
    if (end == rows_) break;
    transpose({result[first] + end, result.step}, kBand, rows_ - end,
              {result[end] + first, result.step});
  }
}

void Muon::multiply(Rows left, Rows right, Rows result) const {
  kernels_.multiply({.rows = rows_,
                     .depth = rows_,
                     .columns = static_cast<int>(result.step),
                     .left = left,
                     .right = right,
                     .result = result});
}

}  // namespace polygames::network::training
