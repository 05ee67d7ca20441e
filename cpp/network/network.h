// The default network of pypolygames/models/resnet.py, run one position at a time. The kernels
// come close to the arithmetic limit without batching.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpp/network/layers.h"
#include "cpp/network/stem.h"

namespace polygames::network {

struct Shape {
  PlaneShape planes;
  int policy_planes;
  int extra_logits;
  int values;
};

// One thread's activations. It serves any network of the same game.
struct Workspace {
  Buffer<float> trunk, inner, pooled, hidden, bias, values, extra_logits, cell, board_features;
  Buffer<uint8_t> byte_trunk, byte_inner;
  Stem::Workspace stem;
  ScratchBuffers scratch;
};

// Immutable once quantised, and then shared between threads.
class Network {
 public:
  // Throws std::invalid_argument if the weights are not this network's, for this shape.
  Network(const Weights& weights, const Shape& shape, const Kernels& kernels);

  // The results stay in the workspace: its `values`, and logit().
  void forward(const Planes& input, Precision precision, Workspace& workspace) const {
    run(input, precision, workspace, nullptr);
  }
  // Only the logits of legal moves are ever computed.
  float logit(int index, const Workspace& workspace) const;

  // A forward pass in floats that also notes how high each channel reaches.
  void calibrate(const Planes& input, Workspace& workspace) {
    run(input, Precision::kFloat32, workspace, &ranges_);
  }
  // Enables kInt8, for the ranges that calibration has seen.
  void quantize();

 private:
  struct Block {
    ConvLayer first;
    ConvLayer second;
    std::optional<DenseLayer> pool;  // from the whole board to a bias for `first`
  };

  // The highest input of each channel, for each of the blocks' layers in turn.
  using Ranges = std::vector<std::vector<float>>;

  void run(const Planes& input, Precision precision, Workspace& workspace, Ranges* ranges) const;
  void run_block(size_t index, Precision precision, Workspace& workspace) const;
  void run_heads(Workspace& workspace) const;
  void prepare(Workspace& workspace) const;
  Epilogue to_trunk(size_t next_block, Precision precision, Workspace& workspace) const;
  void note_range(const Buffer<float>& activations, std::vector<float>& range) const;

  Shape shape_;
  const Kernels& kernels_;
  Board board_;
  int channels_;  // before padding
  Stem stem_;
  std::vector<Block> blocks_;
  Ranges ranges_;
  DenseLayer value_hidden_;
  DenseLayer value_;
  std::optional<DenseLayer> extra_logits_;
  // With policy planes, `policy_` reads a cell. With none, it reads what `features_` makes of all.
  int features_per_cell_;
  std::optional<DenseLayer> features_;
  RowLayer policy_;
};

}  // namespace polygames::network
