// Batch norm in training mode, with the ReLU that follows it.
#pragma once

#include <vector>

#include "cpp/network/training/workspace.h"

namespace polygames::network::training {

// Its parameters are the weight and the bias. Any thread may work on a sample. Sums over the batch
// are taken afterwards, in double precision and in order, so the threads do not affect them.
class BatchNorm {
 public:
  BatchNorm(Workspace& workspace, int samples, int cells, int channels);

  void measure(int sample, const float* input);
  void finish_forward();  // once every sample is measured
  // output = ReLU(norm(input) + bias + skip). Either may be null; the bias is for each channel.
  void activate(const float* input, const float* bias, const float* skip, float* output) const;

  // Takes `gradient + more` back through the ReLU, to `result`. `more` may be null, or `result`.
  void propagate(int sample, const float* input, const float* output, const float* gradient,
                 const float* more, float* result);
  void begin_backward();  // once every sample is propagated; it writes the parameters' gradients
  // From what propagate() gave.
  void input_gradient(const float* input, const float* gradient, float* result) const;

  // After propagate(), each sample's row starts with the sums of its result over the board.
  const Rows& sums() const { return sums_; }

 private:
  void add_up_samples();
  void normalize(int channel, double variance);

  const Kernels& kernels_;
  int samples_, channels_;
  BoardSize board_;
  Parameter &weight_, &bias_;
  RunningStatistics& statistics_;
  Rows sums_;                   // two for each channel of each sample
  std::vector<double> totals_;  // of those, over the batch
  // For each channel. The padding stays zero.
  float *mean_, *inverse_deviation_, *scale_, *shift_, *slope_, *offset_;
};

}  // namespace polygames::network::training
