#include <pybind11/functional.h>

#include "cpp/bindings/bindings.h"
#include "cpp/network/dispatch.h"
#include "cpp/network/timing.h"

namespace polygames::bindings {

void bind_kernels(py::module_& module) {
  module.def(
      "peak_loops",
      [](const std::string& kernels) {
        return network::peak_loops(network::kernels_named(kernels));
      },
      "kernels"_a);
  module.def(
      "convolution_loops",
      [](const std::string& kernels, int width, int height, int channels) {
        return network::convolution_loops(network::kernels_named(kernels), width, height, channels);
      },
      "kernels"_a, "width"_a, "height"_a, "channels"_a);
}

}  // namespace polygames::bindings
