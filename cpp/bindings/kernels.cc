#include "cpp/bindings/bindings.h"
#include "cpp/network/dispatch.h"
#include "cpp/network/timing.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/timing.h"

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
      [](const std::string& kernels, int width, int height, int channels, int batch) {
        auto loops =
            network::kernel_loops(network::kernels_named(kernels), width, height, channels);
        const auto training = network::training::kernel_loops(
            network::training::find_kernels(kernels), {batch, height, width, channels, channels});
        loops.insert(loops.end(), training.begin(), training.end());
        return loops;
      },
      "kernels"_a, "width"_a, "height"_a, "channels"_a, "batch"_a);
}

}  // namespace polygames::bindings
