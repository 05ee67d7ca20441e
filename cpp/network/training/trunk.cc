#include "cpp/network/training/trunk.h"

#include <algorithm>
#include <stdexcept>

namespace polygames::network::training {
namespace {

// With these, the offsets within a board, a filter or a slice fit in an int.
constexpr int kMostBatch = 1 << 16, kMostChannels = 1 << 13, kMostThreads = 1 << 10;
constexpr double kLargestBoard = 1 << 26;  // cells times padded channels

void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

const Shape& checked(const Shape& shape) {
  const int widest = std::max({shape.planes, shape.channels, shape.outputs});
  require(std::min({shape.batch, shape.height, shape.width, shape.planes, shape.channels,
                    shape.outputs}) > 0,
          "a trunk's sizes must be positive");
  require(shape.batch <= kMostBatch && widest <= kMostChannels &&
              1.0 * shape.height * shape.width * padded(widest) <= kLargestBoard,
          "the trunk is too large");
  require(std::max({shape.batch, shape.height, shape.width}) > 1,
          "batch norm needs more than one value for each channel");
  return shape;
}

int useful_threads(const Shape& shape, int threads) {
  require(threads > 0 && threads <= kMostThreads, "the number of threads is out of range");
  return std::min(threads, shape.batch);
}

std::vector<std::unique_ptr<Stage>> make_stages(Context& context, Planes& planes,
                                                const std::vector<bool>& pooling) {
  const int channels = context.shape.channels;
  const SharedGradients gradients{context.boards(channels), context.boards(channels)};
  std::vector<std::unique_ptr<Stage>> stages;
  stages.push_back(std::make_unique<Stem>(context, planes, gradients));
  for (const bool pools : pooling) {
    stages.push_back(std::make_unique<ResidualBlock>(context, *stages.back(), gradients, pools));
  }
  return stages;
}

}  // namespace

Trunk::Trunk(const Shape& shape, const std::vector<bool>& pooling, const Kernels& kernels,
             int threads)
    : context_(checked(shape), kernels, useful_threads(shape, threads)),
      planes_(context_),
      stages_(make_stages(context_, planes_, pooling)),
      linear_(context_, shape.channels, shape.outputs),
      pool_(context_, shape.channels) {}

void Trunk::forward(const float* planes, std::span<const float* const> parameters,
                    std::span<const double> epsilons, Outputs<float> outputs, float* statistics) {
  require(parameters.size() == context_.parameters.size(), "the wrong number of parameters");
  require(epsilons.size() == context_.statistics.size(), "the wrong number of epsilons");
  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < parameters.size(); ++i) context_.parameters[i].values = parameters[i];
  for (size_t i = 0; i < epsilons.size(); ++i) context_.statistics[i].epsilon = epsilons[i];

  planes_.set(planes);
  for (const auto& stage : stages_) stage->forward();
  const Rows cells{outputs.cells, context_.cells() * shape().outputs};
  const Rows pooled{outputs.pooled, 2 * shape().channels};
  linear_.begin_forward();
  context_.on_each_thread([&](Worker& worker) {
    for (int sample = worker.begin; sample < worker.end; ++sample) {
      const float* board = stages_.back()->compute(worker, sample);
      pool_.forward(sample, board);
      unpad(pool_.output()[sample], 2, shape().channels, pooled[sample]);
      linear_.forward(worker, board, cells[sample]);
    }
  });
  for (const Statistics& norm : context_.statistics) {
    statistics = std::ranges::copy(norm.mean, statistics).out;
    statistics = std::ranges::copy(norm.variance, statistics).out;
  }
  has_activations_ = true;
}

void Trunk::backward(Outputs<const float> output_gradients, std::span<float* const> gradients) {
  require(gradients.size() == context_.parameters.size(), "the wrong number of gradients");
  const std::scoped_lock lock(mutex_);
  if (!has_activations_) throw std::logic_error("a backward pass needs a forward pass before it");
  for (size_t i = 0; i < gradients.size(); ++i) context_.parameters[i].gradient = gradients[i];

  const ConstRows cells{output_gradients.cells, context_.cells() * shape().outputs};
  const ConstRows pooled{output_gradients.pooled, 2 * shape().channels};
  Stage& last = *stages_.back();
  context_.on_each_thread([&](Worker& worker) {
    for (int sample = worker.begin; sample < worker.end; ++sample) {
      linear_.backward(worker, sample, last.output(sample), cells[sample], worker.gradient);
      pad(pooled[sample], 2, shape().channels, pool_.gradient()[sample]);
      pool_.backward(sample, worker.gradient);
      last.propagate(worker, sample, worker.gradient);
    }
  });
  linear_.finish_backward();
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) (*stage)->backward();
}

}  // namespace polygames::network::training
