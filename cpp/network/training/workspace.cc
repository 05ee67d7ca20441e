#include "cpp/network/training/workspace.h"

#include <algorithm>
#include <stdexcept>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

// With these, the offsets within a board, a filter or a slice fit in an int.
constexpr int kMostBatch = 1 << 16, kMostChannels = 1 << 13;
constexpr double kLargestBoard = 1 << 26;  // cells times padded channels

Shape checked(const Shape& shape) {
  require(std::min({shape.batch, shape.height, shape.width, shape.planes}) > 0,
          "a trunk's sizes must be positive");
  require(shape.batch <= kMostBatch, "the batch is too large");
  require(shape.planes <= kMostWidth, "there are too many inputs");
  require(std::max({shape.batch, shape.height, shape.width}) > 1,
          "batch norm needs more than one value for each channel");
  shape.check_channels(shape.channels);
  return shape;
}

}  // namespace

void Shape::check_channels(int64_t count) const {
  require(count > 0, "a trunk's sizes must be positive");
  require(count <= kMostChannels &&
              1.0 * height * width * padded(static_cast<int>(count)) <= kLargestBoard,
          "the trunk is too large");
}

Workspace::Workspace(const Shape& shape, const Kernels& kernels, int threads)
    : shape(checked(shape)),
      kernels(kernels),
      threads(std::min(threads, shape.batch)),
      pool_(this->threads) {}

void Workspace::multiply(const Product& product) {
  pool_.run([&](int thread) {
    const int first = product.rows * thread / threads;
    Product part = product;
    part.rows = product.rows * (thread + 1) / threads - first;
    part.left.data += first * (product.transposed ? 1 : product.left.step);
    part.result.data += first * product.result.step;
    kernels.multiply(part);
  });
}

Shapes Workspace::parameter_shapes() const {
  Shapes shapes;
  for (const Parameter& parameter : parameters_) shapes.push_back(parameter.shape);
  return shapes;
}

std::unique_lock<std::mutex> Workspace::begin_forward(
    std::span<const float* const> parameters, std::span<const RunningStatistics> statistics) {
  require(parameters.size() == parameters_.size(), "the wrong number of parameters");
  require(statistics.size() == statistics_.size(), "the wrong number of norms");
  std::unique_lock lock(mutex_);
  for (size_t i = 0; i < parameters.size(); ++i) parameters_[i].values = parameters[i];
  std::ranges::copy(statistics, statistics_.begin());
  has_activations_ = true;
  return lock;
}

std::unique_lock<std::mutex> Workspace::begin_backward(std::span<float* const> gradients) {
  require(gradients.size() == parameters_.size(), "the wrong number of gradients");
  std::unique_lock lock(mutex_);
  if (!has_activations_) throw std::logic_error("a backward pass needs a forward pass before it");
  for (size_t i = 0; i < gradients.size(); ++i) parameters_[i].gradient = gradients[i];
  return lock;
}

}  // namespace polygames::network::training
