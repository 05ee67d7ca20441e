// Dense layers that are applied to each cell, as the heads are that answer for each cell.
#pragma once

#include <span>
#include <vector>

#include "cpp/network/training/context.h"

namespace polygames::network::training {

// The layers read the same board, so they are multiplied as one. The parameters of each are its
// weight [outputs][inputs] and its bias, and its output is [batch][cells][outputs], not padded.
class CellLinear {
 public:
  CellLinear(Context& context, int inputs, const std::vector<int>& outputs);

  void begin_forward();
  void forward(const Worker& worker, int sample, const float* input,
               std::span<float* const> outputs) const;

  // Of each of the worker's samples in turn.
  void backward(const Worker& worker, int sample, const float* input,
                std::span<const float* const> gradients, float* input_gradient) const;
  void finish_backward();  // writes the parameters' gradients

 private:
  struct Layer {
    int first, outputs;  // its columns among those of all layers
    Parameter &weight, &bias;
  };

  Rows joined(const Worker& worker) const { return {joined_[worker.index], padded(outputs_)}; }

  const Context& context_;
  int inputs_, outputs_;
  std::vector<Layer> layers_;
  Rows by_output_, by_input_;
  Rows joined_, weight_gradients_, bias_gradients_;  // of each thread
};

}  // namespace polygames::network::training
