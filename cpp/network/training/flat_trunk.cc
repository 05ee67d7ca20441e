#include <deque>

#include "cpp/network/training/batch_norm.h"
#include "cpp/network/training/trunk.h"

namespace polygames::network::training {
namespace {

// ReLU(norm(linear(input)) + skip). To the norm, the batch is one board with a cell for each
// sample.
class DenseNorm {
 public:
  // `gradient` is where that of its output will be.
  DenseNorm(Workspace& workspace, const Features& input, Rows gradient)
      : linear_(workspace, input, workspace.shape.channels, true),
        norm_(workspace, 1, workspace.shape.batch, workspace.shape.channels),
        output_{workspace.rows(workspace.shape.channels), gradient, workspace.shape.channels} {}

  const Features& output() const { return output_; }

  void forward(const float* skip = nullptr) {
    const float* sums = linear_.forward().data;
    norm_.measure(0, sums);
    norm_.finish_forward();
    norm_.activate(sums, nullptr, skip, output_.values.data);
  }

  // It leaves the skip's gradient in place of the output's.
  void backward(Rows scratch, Gradient of_input) {
    const float* sums = linear_.output().data;
    float* gradient = output_.gradient.data;
    norm_.propagate(0, sums, output_.values.data, gradient, nullptr, gradient);
    norm_.begin_backward();
    norm_.input_gradient(sums, gradient, scratch.data);
    linear_.backward(scratch, of_input);
  }

 private:
  Linear linear_;
  BatchNorm norm_;
  Features output_;
};

class FlatTrunk final : public Trunk {
 public:
  FlatTrunk(const Shape& shape, int blocks, const std::vector<int>& heads, const Kernels& kernels,
            int threads)
      : workspace_(shape, kernels, threads),
        widths_(heads),
        planes_(workspace_.rows(shape.planes)),
        scratch_(workspace_.rows(shape.channels)) {
    const Rows of_trunk = workspace_.rows(shape.channels);
    const Rows of_branch = workspace_.rows(shape.channels);
    layers_.emplace_back(workspace_, Features{planes_, {}, shape.planes}, of_trunk);
    for (int i = 0; i < 2 * blocks; ++i) {
      layers_.emplace_back(workspace_, layers_.back().output(), i % 2 == 0 ? of_branch : of_trunk);
    }
    for (const int width : heads) heads_.emplace_back(workspace_, layers_.back().output(), width);
  }

  Workspace& workspace() override { return workspace_; }
  // The mean of one cell is also its maximum.
  Features pooled() const override {
    Features cell = layers_.back().output();
    cell.repeats = 2;
    return cell;
  }

  void forward(const float* planes, std::span<float* const> outputs) override {
    const Shape& shape = workspace_.shape;
    copy({planes, shape.planes}, shape.batch, shape.planes, planes_);
    layers_[0].forward();
    for (size_t i = 1; i < layers_.size(); i += 2) {
      layers_[i].forward();
      layers_[i + 1].forward(layers_[i - 1].output().values.data);
    }
    for (size_t i = 0; i < heads_.size(); ++i) {
      unpad(heads_[i].forward().data, shape.batch, widths_[i], outputs[i]);
    }
  }

  void backward(std::span<const float* const> output_gradients) override {
    for (size_t i = 0; i < heads_.size(); ++i) {
      heads_[i].backward({output_gradients[i], widths_[i]}, Gradient::kAdds);
    }
    for (size_t i = layers_.size(); i-- > 0;) {
      layers_[i].backward(scratch_, i % 2 == 0 ? Gradient::kReplaces : Gradient::kAdds);
    }
  }

 private:
  Workspace workspace_;
  std::vector<int> widths_;  // of the heads
  Rows planes_, scratch_;
  std::deque<DenseNorm> layers_;  // the stem, and two for each block
  std::deque<Linear> heads_;
};

}  // namespace

std::unique_ptr<Trunk> make_flat_trunk(const Shape& shape, int blocks,
                                       const std::vector<int>& heads, const Kernels& kernels,
                                       int threads) {
  return std::make_unique<FlatTrunk>(shape, blocks, heads, kernels, threads);
}

}  // namespace polygames::network::training
