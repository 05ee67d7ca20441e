#include "cpp/network/training/trunk.h"

#include <algorithm>

#include "cpp/bindings/bindings.h"
#include "cpp/network/training/dispatch.h"

namespace polygames::bindings {
namespace {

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

// Applies input() or output() to an array for each parameter.
template <class Access>
auto for_parameters(const Trunk& trunk, std::vector<Array>& arrays, Access access) {
  if (arrays.size() != trunk.parameters().size()) {
    throw py::value_error("the trunk has " + std::to_string(trunk.parameters().size()) +
                          " parameters");
  }
  std::vector<decltype(access(arrays[0], {}))> pointers(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i) {
    pointers[i] = access(arrays[i], trunk.parameters()[i].shape);
  }
  return pointers;
}

void forward(Trunk& trunk, const Array& planes, std::vector<Array> parameters,
             const std::vector<double>& epsilons, Array cells, Array pooled, Array statistics) {
  const auto [batch, height, width, inputs, channels, outputs] = trunk.shape();
  const float* boards = input(planes, {batch, height, width, inputs});
  const auto values = for_parameters(trunk, parameters, input);
  const Trunk::Outputs<float> results{output(cells, {batch, height, width, outputs}),
                                      output(pooled, {batch, 2 * channels})};
  float* moments = output(statistics, {trunk.norm_count(), 2, channels});
  const py::gil_scoped_release released;
  trunk.forward(boards, values, epsilons, results, moments);
}

void backward(Trunk& trunk, const Array& cells, const Array& pooled,
              std::vector<Array> parameters) {
  const auto [batch, height, width, inputs, channels, outputs] = trunk.shape();
  const Trunk::Outputs<const float> results{input(cells, {batch, height, width, outputs}),
                                            input(pooled, {batch, 2 * channels})};
  const auto gradients = for_parameters(trunk, parameters, output);
  const py::gil_scoped_release released;
  trunk.backward(results, gradients);
}

}  // namespace

void bind_trunk(py::module_& module) {
  py::class_<Trunk>(module, "Trunk")
      .def(py::init([](int batch, int height, int width, int planes, int channels, int outputs,
                       const std::vector<bool>& pooling, int threads, const std::string& kernels) {
             return std::make_unique<Trunk>(
                 network::training::Shape{batch, height, width, planes, channels, outputs}, pooling,
                 network::training::find_kernels(kernels), threads);
           }),
           "batch"_a, "height"_a, "width"_a, "planes"_a, "channels"_a, "outputs"_a, "pooling"_a,
           "threads"_a = 1, "kernels"_a = "")
      .def("forward", &forward, "planes"_a.noconvert(), "parameters"_a.noconvert(), "epsilons"_a,
           "cells"_a.noconvert(), "pooled"_a.noconvert(), "statistics"_a.noconvert())
      .def("backward", &backward, "cells"_a.noconvert(), "pooled"_a.noconvert(),
           "parameters"_a.noconvert());
}

}  // namespace polygames::bindings
