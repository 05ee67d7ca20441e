#include "cpp/bindings/bindings.h"
#include "cpp/network/dispatch.h"
#include "cpp/network/timing.h"

namespace polygames::bindings {

void bind_kernels(py::module_& module) {
  using network::KernelLoop;
  py::class_<KernelLoop>(module, "KernelLoop")
      .def_readonly("name", &KernelLoop::name)
      .def_readonly("arithmetic", &KernelLoop::arithmetic)
      .def_readonly("operations", &KernelLoop::operations)
      .def("run", [](const KernelLoop& loop) { return loop.run(); });
  module.def(
      "peak_loops",
      [](const std::string& kernels) {
        return network::peak_loops(network::kernels_named(kernels));
      },
      "kernels"_a);
  module.def(
      "kernel_loops",
      [](const std::string& kernels, int width, int height, int channels) {
        return network::kernel_loops(network::kernels_named(kernels), width, height, channels);
      },
      "kernels"_a, "width"_a, "height"_a, "channels"_a);
}

}  // namespace polygames::bindings
