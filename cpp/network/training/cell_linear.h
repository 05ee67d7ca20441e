// A dense layer that is applied to each cell, as the heads are that answer for each cell.
#pragma once

#include "cpp/network/training/context.h"

namespace polygames::network::training {

// Its parameters are the weight [outputs][inputs] and the bias. The output is not padded.
class CellLinear {
 public:
  CellLinear(Context& context, int inputs, int outputs);

  void begin_forward();
  void forward(const Worker& worker, const float* input, float* output) const;

  // Of each of the worker's samples in turn.
  void backward(const Worker& worker, int sample, const float* input, const float* gradient,
                float* input_gradient) const;
  void finish_backward();  // writes the parameters' gradients

 private:
  const Context& context_;
  int inputs_, outputs_;
  Parameter &weight_, &bias_;
  Rows by_output_, by_input_;
  Rows padded_outputs_, weight_gradients_, bias_gradients_;  // of each thread
};

}  // namespace polygames::network::training
