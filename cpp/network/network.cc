#include "cpp/network/network.h"

#include <algorithm>

namespace polygames::network {
namespace {

// Positions that calibration did not see reach somewhat higher than those it did.
constexpr float kRangeMargin = 1.1f;
// A channel that was silent in calibration keeps this share of its layer's range.
constexpr float kLeastRangeShare = 0.1f;

int outputs_of(const Weights& weights, const std::string& name, size_t dimensions) {
  return find_tensor(weights, name, std::vector<int32_t>(dimensions, -1)).shape.front();
}

}  // namespace

Network::Network(const Weights& weights, const Shape& shape, const Kernels& kernels)
    : shape_(shape),
      kernels_(kernels),
      board_(tiled_board(shape.planes.width, shape.planes.height)),
      channels_(outputs_of(weights, "stem.conv.weight", 4)),
      stem_(read_filters(weights, "stem", shape.planes.channels(), channels_), shape.planes,
            kernels),
      value_hidden_(weights, "value_hidden", 2, channels_,
                    outputs_of(weights, "value_hidden.weight", 2)),
      value_(weights, "value", 1, outputs_of(weights, "value_hidden.weight", 2), shape.values),
      features_per_cell_(outputs_of(weights, "policy.weight", 2)),
      policy_(shape.policy_planes > 0
                  ? RowLayer(weights, "policy", channels_, shape.policy_planes)
                  : RowLayer(weights, "dense_policy", board_.cells * features_per_cell_,
                             shape.extra_logits)) {
  const auto convolution = [&](const std::string& name) {
    return ConvLayer(read_filters(weights, name, channels_, channels_), board_, kernels);
  };
  for (int i = 0;; ++i) {
    const std::string name = "blocks." + std::to_string(i);
    if (!weights.contains(name + ".first.conv.weight")) break;
    blocks_.push_back({convolution(name + ".first"), convolution(name + ".second"), std::nullopt});
    if (weights.contains(name + ".pool.weight")) {
      blocks_.back().pool.emplace(weights, name + ".pool", 2, channels_, channels_);
    }
  }
  ranges_.assign(2 * blocks_.size(), std::vector<float>(padded(channels_)));
  if (shape.policy_planes == 0) {
    features_.emplace(weights, "policy", 1, channels_, features_per_cell_);
  } else if (shape.extra_logits > 0) {
    extra_logits_.emplace(weights, "extra_logits", 2, channels_, shape.extra_logits);
  }
}

void Network::quantize() {
  stem_.quantize();
  Ranges ranges = ranges_;
  for (std::vector<float>& layer : ranges) {
    const float least = std::max(std::ranges::max(layer) * kLeastRangeShare, 1e-6f);
    for (float& range : layer) range = std::max(range * kRangeMargin, least);
  }
  for (size_t i = 0; i < blocks_.size(); ++i) {
    blocks_[i].first.quantize(ranges[2 * i]);
    blocks_[i].second.quantize(ranges[2 * i + 1]);
  }
}

void Network::note_range(const Buffer<float>& activations, std::vector<float>& range) const {
  const int channels = padded(channels_);
  std::vector<float> pooled(2 * channels);
  kernels_.pool(board_.cells, channels, activations.data(), pooled.data());
  for (int i = 0; i < channels; ++i) range[i] = std::max(range[i], pooled[channels + i]);
}

void Network::prepare(Workspace& workspace) const {
  const int channels = padded(channels_);
  const size_t size = static_cast<size_t>(board_.cells) * channels;
  workspace.hidden.resize(value_hidden_.outputs);
  if (features_) workspace.board_features.resize(policy_.inputs + features_->outputs);
  if (workspace.trunk.size() == size) return;
  workspace.trunk.resize(size);
  workspace.inner.resize(size);
  workspace.byte_trunk.resize(size);
  workspace.byte_inner.resize(size);
  workspace.pooled.resize(2 * channels);
  workspace.bias.resize(channels);
  workspace.cell.resize(channels);
  workspace.values.resize(value_.outputs);
  workspace.extra_logits.resize(padded(shape_.extra_logits));
  workspace.scratch.resize(board_, std::max(channels, padded(shape_.planes.channels())));
}

// The trunk itself stays in floats, so rounding errors do not pile up along the skip connections.
Epilogue Network::to_trunk(size_t next_block, Precision precision, Workspace& workspace) const {
  Epilogue epilogue{.floats = workspace.trunk.data()};
  if (precision == Precision::kInt8 && next_block < blocks_.size()) {
    epilogue.bytes = workspace.byte_trunk.data();
    epilogue.byte_scale = blocks_[next_block].first.input_scale();
  }
  return epilogue;
}

void Network::run(const Planes& input, Precision precision, Workspace& workspace,
                  Ranges* ranges) const {
  prepare(workspace);
  stem_.apply(input, precision, to_trunk(0, precision, workspace), workspace.scratch.get(),
              workspace.stem);
  for (size_t i = 0; i < blocks_.size(); ++i) {
    if (ranges != nullptr) note_range(workspace.trunk, (*ranges)[2 * i]);
    run_block(i, precision, workspace);
    if (ranges != nullptr) note_range(workspace.inner, (*ranges)[2 * i + 1]);
  }
  run_heads(workspace);
}

void Network::run_block(size_t index, Precision precision, Workspace& workspace) const {
  const Block& block = blocks_[index];
  const Scratch scratch = workspace.scratch.get();
  Epilogue inner;
  Epilogue outer = to_trunk(index + 1, precision, workspace);
  outer.residual = workspace.trunk.data();
  if (block.pool) {
    const int channels = padded(channels_);
    kernels_.pool(board_.cells, channels, workspace.trunk.data(), workspace.pooled.data());
    block.pool->apply(kernels_, workspace.pooled.data(), workspace.bias.data());
    for (int i = 0; i < channels; ++i) workspace.bias[i] += block.first.bias()[i];
    inner.bias = workspace.bias.data();
  }
  if (precision == Precision::kFloat32) {
    inner.floats = workspace.inner.data();
    block.first.apply(workspace.trunk.data(), inner, scratch);
    block.second.apply(workspace.inner.data(), outer, scratch);
  } else {
    inner.bytes = workspace.byte_inner.data();
    inner.byte_scale = block.second.input_scale();
    block.first.apply(workspace.byte_trunk.data(), inner, scratch);
    block.second.apply(workspace.byte_inner.data(), outer, scratch);
  }
}

void Network::run_heads(Workspace& workspace) const {
  const int channels = padded(channels_);
  const float* pooled = workspace.pooled.data();
  kernels_.pool(board_.cells, channels, workspace.trunk.data(), workspace.pooled.data());
  value_hidden_.apply(kernels_, pooled, workspace.hidden.data());
  for (float& unit : workspace.hidden) unit = std::max(unit, 0.0f);
  value_.apply(kernels_, workspace.hidden.data(), workspace.values.data());
  if (extra_logits_) extra_logits_->apply(kernels_, pooled, workspace.extra_logits.data());
  if (!features_) return;
  // Each cell's padding is written over by the next cell, and the last one's is zero.
  float* features = workspace.board_features.data();
  for (int cell = 0; cell < board_.cells; ++cell, features += features_per_cell_) {
    for (int channel = 0; channel < channels; channel += kBlock) {
      std::copy_n(&workspace.trunk[activation_index(cell, channel, board_.cells)], kBlock,
                  &workspace.cell[channel]);
    }
    features_->apply(kernels_, workspace.cell.data(), features);
  }
  for (float& feature : workspace.board_features) feature = std::max(feature, 0.0f);
}

float Network::logit(int index, const Workspace& workspace) const {
  if (features_) return policy_.apply(kernels_, workspace.board_features.data(), kBlock, index);
  const int cells = board_.cells;
  const int plane = index / cells;
  if (plane >= shape_.policy_planes) {
    return workspace.extra_logits[index - shape_.policy_planes * cells];
  }
  return policy_.apply(kernels_, &workspace.trunk[index % cells * kBlock], cells * kBlock, plane);
}

}  // namespace polygames::network
