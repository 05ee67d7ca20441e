#include "cpp/network/training/pooling.h"

namespace polygames::network::training {

GlobalPool::GlobalPool(Context& context, int channels)
    : kernels_(context.kernels),
      board_(context.board(channels)),
      output_{.values = context.rows(2 * board_.channels),
              .gradient = context.rows(2 * board_.channels),
              .width = channels,
              .runs = 2},
      argmax_(context.arena.allocate<int32_t>(context.shape.batch * board_.channels)) {}

void GlobalPool::forward(int sample, const float* input) {
  kernels_.pool(board_, input, output_.values[sample], argmax_ + sample * board_.channels);
}

void GlobalPool::backward(int sample, float* input_gradient) const {
  kernels_.add_pool_gradient(board_, output_.gradient[sample], argmax_ + sample * board_.channels,
                             input_gradient);
}

}  // namespace polygames::network::training
