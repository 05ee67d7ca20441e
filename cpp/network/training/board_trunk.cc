#include <numeric>

#include "cpp/network/training/blocks.h"
#include "cpp/network/training/cell_linear.h"
#include "cpp/network/training/trunk.h"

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

class BoardTrunk final : public Trunk {
 public:
  BoardTrunk(const Shape& shape, const std::vector<bool>& pooling, const std::vector<int>& heads,
             const Kernels& kernels, int threads)
      : context_(shape, kernels, threads),
        planes_(context_),
        stages_(make_stages(context_, planes_, pooling)),
        heads_(context_, shape.channels, checked(heads, shape)),
        pool_(context_, shape.channels) {}

  Workspace& workspace() override { return context_; }
  Features pooled() const override { return pool_.output(); }

  void forward(const float* planes, std::span<float* const> outputs) override {
    planes_.set(planes);
    for (const auto& stage : stages_) stage->forward();
    heads_.begin_forward();
    context_.on_each_thread([&](Worker& worker) {
      for (int sample = worker.begin; sample < worker.end; ++sample) {
        const float* board = stages_.back()->compute(worker, sample);
        pool_.forward(sample, board);
        heads_.forward(worker, sample, board, outputs);
      }
    });
  }

  void backward(std::span<const float* const> output_gradients) override {
    Stage& last = *stages_.back();
    context_.on_each_thread([&](Worker& worker) {
      for (int sample = worker.begin; sample < worker.end; ++sample) {
        heads_.backward(worker, sample, last.output(sample), output_gradients, worker.gradient);
        pool_.backward(sample, worker.gradient);
        last.propagate(worker, sample, worker.gradient);
      }
    });
    heads_.finish_backward();
    for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) (*stage)->backward();
  }

 private:
  Context context_;
  Planes planes_;
  std::vector<std::unique_ptr<Stage>> stages_;
  CellLinear heads_;
  GlobalPool pool_;
};

}  // namespace

std::unique_ptr<Trunk> make_board_trunk(const Shape& shape, const std::vector<bool>& pooling,
                                        const std::vector<int>& heads, const Kernels& kernels,
                                        int threads) {
  return std::make_unique<BoardTrunk>(shape, pooling, heads, kernels, threads);
}

}  // namespace polygames::network::training
