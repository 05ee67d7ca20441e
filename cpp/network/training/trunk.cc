#include "cpp/network/training/trunk.h"

#include <algorithm>
#include <numeric>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

std::vector<int> checked(const std::vector<int>& heads, const Shape& shape) {
  for (const int outputs : heads) shape.check_channels(outputs);
  shape.check_channels(std::accumulate(heads.begin(), heads.end(), int64_t{0}));
  return heads;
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

Trunk::Trunk(const Shape& shape, const std::vector<bool>& pooling, const std::vector<int>& heads,
             const Kernels& kernels, int threads)
    : context_(shape, kernels, threads),
      planes_(context_),
      stages_(make_stages(context_, planes_, pooling)),
      heads_(context_, shape.channels, checked(heads, shape)),
      pool_(context_, shape.channels),
      output_shapes_{{shape.batch, 2 * shape.channels}} {
  for (const int outputs : heads) {
    output_shapes_.push_back({shape.batch, shape.height, shape.width, outputs});
  }
  parameter_shapes_ = context_.parameter_shapes();
}

void Trunk::forward(const float* planes, std::span<const float* const> parameters,
                    std::span<const RunningStatistics> statistics,
                    std::span<float* const> outputs) {
  require(outputs.size() == output_shapes_.size(), "the wrong number of outputs");
  const auto lock = context_.begin_forward(parameters, statistics);
  planes_.set(planes);
  for (const auto& stage : stages_) stage->forward();
  const Rows pooled{outputs[0], 2 * shape().channels};
  heads_.begin_forward();
  context_.on_each_thread([&](Worker& worker) {
    for (int sample = worker.begin; sample < worker.end; ++sample) {
      const float* board = stages_.back()->compute(worker, sample);
      pool_.forward(sample, board);
      unpad(pool_.output()[sample], 2, shape().channels, pooled[sample]);
      heads_.forward(worker, sample, board, outputs.subspan(1));
    }
  });
}

void Trunk::backward(std::span<const float* const> output_gradients,
                     std::span<float* const> gradients) {
  require(output_gradients.size() == output_shapes_.size(), "the wrong number of outputs");
  const auto lock = context_.begin_backward(gradients);
  const ConstRows pooled{output_gradients[0], 2 * shape().channels};
  Stage& last = *stages_.back();
  context_.on_each_thread([&](Worker& worker) {
    for (int sample = worker.begin; sample < worker.end; ++sample) {
      heads_.backward(worker, sample, last.output(sample), output_gradients.subspan(1),
                      worker.gradient);
      pad(pooled[sample], 2, shape().channels, pool_.gradient()[sample]);
      pool_.backward(sample, worker.gradient);
      last.propagate(worker, sample, worker.gradient);
    }
  });
  heads_.finish_backward();
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) (*stage)->backward();
}

}  // namespace polygames::network::training
