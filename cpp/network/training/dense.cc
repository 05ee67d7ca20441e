#include "cpp/network/training/dense.h"

#include <algorithm>
#include <optional>

#include "cpp/network/training/batch_norm.h"
#include "cpp/network/training/require.h"

namespace polygames::network::training {

// Of the whole batch, with a padded row for each sample.
class DenseNetwork::Linear {
 public:
  // A layer that reads the pool has two `copies` of its inputs: one cell's mean and its maximum.
  Linear(DenseNetwork& network, const std::vector<int>& shape, bool has_bias, int copies = 1)
      : network_(network),
        inputs_(shape.back() / copies),
        outputs_(shape.front()),
        copies_(copies),
        weight_(network.workspace_.add_parameter(shape)),
        bias_(has_bias ? &network.workspace_.add_parameter({outputs_}) : nullptr),
        by_output_(network.workspace_.arena.rows(outputs_, padded(inputs_))),
        by_input_(network.workspace_.arena.rows(inputs_, padded(outputs_))),
        weight_gradient_(network.workspace_.arena.rows(outputs_, padded(inputs_))),
        output_(network.rows(outputs_)) {}

  Rows output() const { return output_; }

  Rows forward(Rows input) {
    input_ = input;
    const ConstRows weight{weight_.values, copies_ * inputs_};
    copy(weight, outputs_, inputs_, by_output_);
    for (int row = 0; row < outputs_ && copies_ > 1; ++row) {
      add_rows({weight[row] + inputs_, inputs_}, copies_ - 1, inputs_, by_output_[row]);
    }
    transpose(by_output_, outputs_, inputs_, by_input_);
    if (bias_ != nullptr) copy({bias_->values, 0}, batch(), outputs_, output_);
    network_.multiply({.rows = batch(),
                       .depth = inputs_,
                       .columns = padded(outputs_),
                       .left = input,
                       .right = by_input_,
                       .result = output_,
                       .accumulate = bias_ != nullptr});
    return output_;
  }

  // It adds to the input's gradient, if there is one.
  void backward(ConstRows gradient, Rows input_gradient) {
    network_.multiply({.rows = outputs_,
                       .depth = batch(),
                       .columns = padded(inputs_),
                       .left = gradient,
                       .right = input_,
                       .result = weight_gradient_,
                       .transposed = true});
    for (int i = 0; i < copies_; ++i) {
      copy(weight_gradient_, outputs_, inputs_,
           {weight_.gradient + i * inputs_, copies_ * inputs_});
    }
    if (bias_ != nullptr) {
      std::fill_n(bias_->gradient, outputs_, 0.0F);
      add_rows(gradient, batch(), outputs_, bias_->gradient);
    }
    if (input_gradient.data == nullptr) return;
    network_.multiply({.rows = batch(),
                       .depth = outputs_,
                       .columns = padded(inputs_),
                       .left = gradient,
                       .right = by_output_,
                       .result = input_gradient,
                       .accumulate = true});
  }

 private:
  int batch() const { return network_.shape().batch; }

  DenseNetwork& network_;
  int inputs_, outputs_, copies_;
  Parameter& weight_;
  Parameter* bias_;
  Rows by_output_, by_input_, weight_gradient_, input_, output_;
};

// ReLU(norm(linear(input)) + skip). To the norm, the batch is one board with a cell for each
// sample.
class DenseNetwork::Layer {
 public:
  Layer(DenseNetwork& network, int inputs, Rows scratch)
      : linear_(network, {network.shape().channels, 1, 1, inputs}, false),
        norm_(network.workspace_, 1, network.shape().batch, network.shape().channels),
        output_(network.rows(network.shape().channels)),
        scratch_(scratch) {}

  Rows forward(Rows input, const float* skip = nullptr) {
    const float* sums = linear_.forward(input).data;
    norm_.measure(0, sums);
    norm_.finish_forward();
    norm_.activate(sums, nullptr, skip, output_.data);
    return output_;
  }

  // It leaves the skip's gradient in place of the output's.
  void backward(Rows gradient, Rows input_gradient) {
    const float* sums = linear_.output().data;
    norm_.propagate(0, sums, output_.data, gradient.data, nullptr, gradient.data);
    norm_.begin_backward();
    norm_.input_gradient(sums, gradient.data, scratch_.data);
    linear_.backward(scratch_, input_gradient);
  }

 private:
  Linear linear_;
  BatchNorm norm_;
  Rows output_, scratch_;
};

// A linear layer, after a hidden one with a ReLU if that reads any `copies` of the trunk.
class DenseNetwork::Head {
 public:
  Head(DenseNetwork& network, int copies, int outputs)
      : batch_(network.shape().batch),
        width_(std::max(copies, 1) * network.shape().channels),
        outputs_(outputs),
        hidden_(copies > 0 ? std::optional(Linear(network, {width_, width_}, true, copies))
                           : std::nullopt),
        last_(network, {outputs, width_}, true),
        hidden_gradient_(hidden_ ? network.rows(width_) : Rows()) {}

  void forward(Rows trunk, float* output) {
    const Rows features = hidden_ ? hidden_->forward(trunk) : trunk;
    for (float& value : std::span(features.data, hidden_size())) value = value < 0 ? 0 : value;
    unpad(last_.forward(features).data, batch_, outputs_, output);
  }

  void backward(const float* gradient, Rows trunk_gradient) {
    if (!hidden_) return last_.backward({gradient, outputs_}, trunk_gradient);
    std::fill_n(hidden_gradient_.data, hidden_size(), 0.0F);
    last_.backward({gradient, outputs_}, hidden_gradient_);
    const float* feature = hidden_->output().data;
    for (float& slope : std::span(hidden_gradient_.data, hidden_size())) {
      slope = *feature++ <= 0 ? 0 : slope;
    }
    hidden_->backward(hidden_gradient_, trunk_gradient);
  }

 private:
  size_t hidden_size() const { return batch_ * hidden_gradient_.step; }

  int batch_, width_, outputs_;
  std::optional<Linear> hidden_;
  Linear last_;
  Rows hidden_gradient_;
};

DenseNetwork::DenseNetwork(const Shape& shape, int blocks, const std::vector<int>& heads,
                           const Kernels& kernels, int threads)
    : workspace_(shape, kernels), threads_(threads), pool_(threads) {
  constexpr int kMostWidth = 1 << 24;  // of the inputs, and of a head
  require(shape.height == 1 && shape.width == 1, "a dense network has no board");
  require(shape.planes <= kMostWidth, "there are too many inputs");
  require(blocks >= 0 && heads.size() >= 2, "a dense network needs blocks, a policy and a value");
  planes_ = rows(shape.planes);
  trunk_gradient_ = rows(shape.channels);
  branch_gradient_ = rows(shape.channels);
  const Rows scratch = rows(shape.channels);
  for (int i = 0; i <= 2 * blocks; ++i) {
    layers_.push_back(
        std::make_unique<Layer>(*this, i == 0 ? shape.planes : shape.channels, scratch));
  }
  for (int i = 0; const int outputs : heads) {
    require(outputs > 0 && outputs <= kMostWidth, "a head's size is out of range");
    const int copies = ++i <= 2 ? i : 0;  // the policy reads the trunk, and the value its pool
    heads_.push_back(std::make_unique<Head>(*this, copies, outputs));
    output_shapes_.push_back({shape.batch, 1, 1, outputs});
  }
  parameter_shapes_ = workspace_.parameter_shapes();
}

DenseNetwork::~DenseNetwork() = default;

void DenseNetwork::forward(const float* planes, std::span<const float* const> parameters,
                           std::span<const RunningStatistics> statistics,
                           std::span<float* const> outputs) {
  require(outputs.size() == heads_.size(), "the wrong number of outputs");
  const auto lock = workspace_.begin_forward(parameters, statistics);
  copy({planes, shape().planes}, shape().batch, shape().planes, planes_);
  Rows trunk = layers_[0]->forward(planes_);
  for (size_t i = 1; i < layers_.size(); i += 2) {
    trunk = layers_[i + 1]->forward(layers_[i]->forward(trunk), trunk.data);
  }
  for (size_t i = 0; i < heads_.size(); ++i) heads_[i]->forward(trunk, outputs[i]);
}

void DenseNetwork::backward(std::span<const float* const> output_gradients,
                            std::span<float* const> gradients) {
  require(output_gradients.size() == heads_.size(), "the wrong number of outputs");
  const auto lock = workspace_.begin_backward(gradients);
  const auto clear = [&](Rows own) { std::fill_n(own.data, shape().batch * own.step, 0.0F); };
  clear(trunk_gradient_);
  for (size_t i = 0; i < heads_.size(); ++i) {
    heads_[i]->backward(output_gradients[i], trunk_gradient_);
  }
  for (size_t i = layers_.size() - 1; i > 0; i -= 2) {
    clear(branch_gradient_);
    layers_[i]->backward(trunk_gradient_, branch_gradient_);
    layers_[i - 1]->backward(branch_gradient_, trunk_gradient_);
  }
  layers_[0]->backward(trunk_gradient_, {});
}

// Each thread takes some rows of the result.
void DenseNetwork::multiply(const Product& product) {
  pool_.run([&](int thread) {
    const int first = product.rows * thread / threads_;
    Product part = product;
    part.rows = product.rows * (thread + 1) / threads_ - first;
    part.left.data += first * (product.transposed ? 1 : product.left.step);
    part.result.data += first * product.result.step;
    workspace_.kernels.multiply(part);
  });
}

}  // namespace polygames::network::training
