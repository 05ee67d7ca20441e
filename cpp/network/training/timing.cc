#include "cpp/network/training/timing.h"

#include <memory>

namespace polygames::network::training {
namespace {

// All is zero, and stays so, which takes as long as any other number.
class SliceOfZeros {
 public:
  SliceOfZeros(const Kernels& kernels, const Shape& shape, bool backward)
      : context_(shape, kernels, 1),
        winograd_(kernels, context_.arena, context_.tiling, shape.planes, shape.channels),
        input_(context_.boards(shape.planes)),
        output_(context_.boards(shape.channels)),
        backward_(backward) {
    const float* filters =
        context_.arena.allocate(padded(shape.planes) * kTaps * kTaps * padded(shape.channels));
    if (backward) {
      winograd_.begin_backward(shape.planes, shape.channels, filters);
    } else {
      winograd_.begin_forward(shape.planes, shape.channels, filters);
    }
  }

  double operations() const {
    const Tiling& tiling = context_.tiling;
    const double products = tiling.slice * tiling.tiles() * tiling.points();
    return (backward_ ? 4 : 2) * products * context_.shape.planes * context_.shape.channels;
  }

  void multiply() {
    Prefetches none{};
    if (backward_) {
      winograd_.backward(context_.tiling.slice, none);
    } else {
      winograd_.forward(context_.tiling.slice, none);
    }
  }

  void convolve() {
    for (int i = 0; i < context_.tiling.slice; ++i) {
      if (backward_) winograd_.set_output_gradient(i, output_[i]);
      winograd_.set_input(i, input_[i]);
    }
    multiply();
    for (int i = 0; i < context_.tiling.slice; ++i) {
      if (backward_) {
        winograd_.get_input_gradient(i, input_[i]);
      } else {
        winograd_.get_output(i, output_[i]);
      }
    }
  }

 private:
  Context context_;
  Winograd winograd_;
  Rows input_, output_;
  bool backward_;
};

}  // namespace

std::vector<KernelLoop> kernel_loops(const Kernels& kernels, const Shape& shape) {
  std::vector<KernelLoop> loops;
  for (const bool backward : {false, true}) {
    const auto slice = std::make_shared<SliceOfZeros>(kernels, shape, backward);
    const std::string name = backward ? "training, backward" : "training, forward";
    loops.push_back(loop_of(name, "float32", slice->operations(), [=] { slice->convolve(); }));
    loops.push_back(loop_of(name + ", products alone", "float32", slice->operations(),
                            [=] { slice->multiply(); }));
  }
  return loops;
}

}  // namespace polygames::network::training
