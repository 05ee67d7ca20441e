#include <algorithm>

#include "cpp/bindings/bindings.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/muon.h"
#include "cpp/network/training/orbits.h"
#include "cpp/network/training/trunk.h"

namespace polygames::bindings {
namespace {

using namespace network::training;
// Each is bound with noconvert(), so that any other type or layout is refused and not copied.
using Array = py::array_t<float, py::array::c_style>;

void require_aligned(const py::array& array) {
  if (reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() != 0) {
    throw py::value_error("an array is not aligned");
  }
}

const float* input(const Array& array, const std::vector<int>& shape) {
  if (!std::ranges::equal(std::span(array.shape(), array.ndim()), shape)) {
    throw py::value_error(py::str("an array has the shape {}, not {}")
                              .format(array.attr("shape"), py::tuple(py::cast(shape))));
  }
  require_aligned(array);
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

// A batch norm's running mean and variance, its momentum and its epsilon.
using Norm = std::tuple<Array, Array, double, double>;

void forward(Trunk& trunk, const Array& planes, std::vector<Array> parameters,
             std::vector<Norm> norms, std::vector<Array> outputs) {
  const auto [batch, height, width, inputs, channels] = trunk.shape();
  const float* boards = input(planes, {batch, height, width, inputs});
  const auto values = each(input, parameters, trunk.parameter_shapes());
  const auto results = each(output, outputs, trunk.output_shapes());
  std::vector<RunningStatistics> statistics;
  statistics.reserve(norms.size());
  for (auto& [mean, variance, momentum, epsilon] : norms) {
    statistics.push_back(
        {output(mean, {channels}), output(variance, {channels}), momentum, epsilon});
  }
  const py::gil_scoped_release released;
  trunk.forward(boards, values, statistics, results);
}

void backward(Trunk& trunk, std::vector<Array> outputs, std::vector<Array> parameters) {
  const auto results = each(input, outputs, trunk.output_shapes());
  const auto gradients = each(output, parameters, trunk.parameter_shapes());
  const py::gil_scoped_release released;
  trunk.backward(results, gradients);
}

void muon_step(Muon& muon, std::vector<Array> weights, std::vector<Array> gradients,
               std::vector<Array> momenta, float momentum, float shrink, float size) {
  const Trunk::Shapes shapes(weights.size(), {muon.rows(), muon.columns()});
  const auto matrices = each(output, weights, shapes), averages = each(output, momenta, shapes);
  const auto slopes = each(input, gradients, shapes);
  const py::gil_scoped_release released;
  muon.step({momentum, shrink, size}, matrices, slopes, averages);
}

void tie(Array values, const py::array_t<int32_t, py::array::c_style>& orbits) {
  if (orbits.ndim() != 2)
    throw py::value_error("the orbits must be a matrix, with one in each row");
  require_aligned(orbits);
  const auto count = static_cast<int>(values.size());
  average_orbits(std::span(output(values, {count}), count), std::span(orbits.data(), orbits.size()),
                 orbits.shape(1));
}

}  // namespace

void bind_training(py::module_& module) {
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
      .def("forward", &forward, "planes"_a.noconvert(), "parameters"_a.noconvert(),
           "norms"_a.noconvert(), "outputs"_a.noconvert())
      .def("backward", &backward, "outputs"_a.noconvert(), "parameters"_a.noconvert());

  py::class_<Muon>(module, "Muon")
      .def(py::init([](int rows, int columns, const std::array<float, 3>& coefficients, int rounds,
                       int threads, const std::string& kernels) {
             return std::make_unique<Muon>(rows, columns, Muon::NewtonSchulz{coefficients, rounds},
                                           find_kernels(kernels), threads);
           }),
           "rows"_a, "columns"_a, "coefficients"_a, "rounds"_a, "threads"_a = 1, "kernels"_a = "")
      .def("step", &muon_step, "weights"_a.noconvert(), "gradients"_a.noconvert(),
           "momenta"_a.noconvert(), "momentum"_a, "shrink"_a, "size"_a);

  module.def("average_orbits", &tie, "values"_a.noconvert(), "orbits"_a.noconvert());
}

}  // namespace polygames::bindings
