// A dense layer, on the whole batch.
#pragma once

#include <cstdint>

#include "cpp/network/training/workspace.h"

namespace polygames::network::training {

// What a layer reads: a row for each sample, of so many padded runs.
struct Features {
  Rows values, gradient;  // with no gradient, none is wanted
  int width;              // of a run
  int runs = 1;
  int repeats = 1;  // the weights read the row so many times, as the pool of a single cell is
};

enum class Gradient : uint8_t { kReplaces, kAdds };

// Its parameters are the weight [outputs][inputs] and the bias; or, if it `is_convolution`, only
// the filters [outputs][1][1][inputs].
class Linear {
 public:
  Linear(Workspace& workspace, const Features& input, int outputs, bool is_convolution = false);

  Rows output() const { return output_; }
  Rows forward();
  // Writes the parameters' gradients, and the input's.
  void backward(ConstRows gradient, Gradient of_input);

 private:
  int row_length() const { return input_.runs * padded(input_.width); }

  Workspace& workspace_;
  Features input_;
  int outputs_, depth_;
  Parameter& weight_;
  Parameter* bias_;
  Rows by_output_, by_input_, weight_gradient_, output_;
};

}  // namespace polygames::network::training
