#include "cpp/network/training/trunk.h"

#include <algorithm>

#include "cpp/bindings/bindings.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/timing.h"

namespace polygames::bindings {
namespace {

using network::training::find_kernels;
using network::training::Shape;
using network::training::Trunk;
// Each is bound with noconvert(), so that any other type or layout is refused and not copied.
using Array = py::array_t<float, py::array::c_style>;

const float* input(const Array& array, const std::vector<int>& shape) {
  if (!std::ranges::equal(std::span(array.shape(), array.ndim()), shape)) {
    throw py::value_error(py::str("an array has the shape {}, not {}")
                              .format(array.attr("shape"), py::tuple(py::cast(shape))));
  }
  if (reinterpret_cast<uintptr_t>(static_cast<const py::array&>(array).data()) % alignof(float)) {
    throw py::value_error("an array is not aligned");
  }
  return array.data();
}

float* output(Array& array, const std::vector<int>& shape) {
  input(array, shape);
  return array.mutable_data();
}

// Applies input() or output() to an array for each shape.
template <class Access>
auto each(Access access, std::vector<Array>& arrays, const std::vector<std::vector<int>>& shapes) {
  if (arrays.size() != shapes.size()) {
    throw py::value_error(py::str("{} arrays are needed").format(shapes.size()));
  }
  std::vector<decltype(access(arrays[0], {}))> pointers(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) pointers[i] = access(arrays[i], shapes[i]);
  return pointers;
}

void forward(Trunk& trunk, const Array& planes, std::vector<Array> parameters,
             const std::vector<double>& epsilons, std::vector<Array> outputs, Array statistics) {
  const auto [batch, height, width, inputs, channels] = trunk.shape();
  const float* boards = input(planes, {batch, height, width, inputs});
  const auto values = each(input, parameters, trunk.parameter_shapes());
  const auto results = each(output, outputs, trunk.output_shapes());
  float* moments = output(statistics, {trunk.norm_count(), 2, channels});
  const py::gil_scoped_release released;
  trunk.forward(boards, values, epsilons, results, moments);
}

void backward(Trunk& trunk, std::vector<Array> outputs, std::vector<Array> parameters) {
  const auto results = each(input, outputs, trunk.output_shapes());
  const auto gradients = each(output, parameters, trunk.parameter_shapes());
  const py::gil_scoped_release released;
  trunk.backward(results, gradients);
}

}  // namespace

void bind_trunk(py::module_& module) {
  py::class_<Trunk>(module, "Trunk")
      .def(py::init([](int batch, int height, int width, int planes, int channels,
                       const std::vector<bool>& pooling, const std::vector<int>& heads, int threads,
                       const std::string& kernels) {
             return std::make_unique<Trunk>(Shape{batch, height, width, planes, channels}, pooling,
                                            heads, find_kernels(kernels), threads);
           }),
           "batch"_a, "height"_a, "width"_a, "planes"_a, "channels"_a, "pooling"_a, "heads"_a,
           "threads"_a = 1, "kernels"_a = "")
      .def_property_readonly("output_shapes", &Trunk::output_shapes)
      .def_property_readonly("parameter_shapes", &Trunk::parameter_shapes)
      .def("forward", &forward, "planes"_a.noconvert(), "parameters"_a.noconvert(), "epsilons"_a,
           "outputs"_a.noconvert(), "statistics"_a.noconvert())
      .def("backward", &backward, "outputs"_a.noconvert(), "parameters"_a.noconvert());

  module.def(
      "training_kernel_flops",
      [](int batch, int height, int width, int channels, double seconds, const std::string& name) {
        return network::training::time_kernels({batch, height, width, channels, channels},
                                               find_kernels(name), seconds);
      },
      "batch"_a, "height"_a, "width"_a, "channels"_a, "seconds"_a, "kernels"_a = "", WithoutGil());
}

}  // namespace polygames::bindings
