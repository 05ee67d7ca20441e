#include <algorithm>

#include "cpp/bindings/bindings.h"
#include "cpp/network/dispatch.h"
#include "cpp/network/training/dense.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/muon.h"
#include "cpp/network/training/orbits.h"
#include "cpp/network/training/trunk.h"
#include "cpp/tables/gradients.h"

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

using Norm = std::tuple<Array, Array, double, double, bool>;  // as RunningStatistics

template <class Network>
void forward(Network& trunk, const Array& planes, std::vector<Array> parameters,
             std::vector<Norm> norms, std::vector<Array> outputs) {
  const auto [batch, height, width, inputs, channels] = trunk.shape();
  const float* boards = input(planes, {batch, height, width, inputs});
  const auto values = each(input, parameters, trunk.parameter_shapes());
  const auto results = each(output, outputs, trunk.output_shapes());
  std::vector<RunningStatistics> statistics;
  statistics.reserve(norms.size());
  for (auto& [mean, variance, momentum, epsilon, are_used] : norms) {
    statistics.push_back(
        {output(mean, {channels}), output(variance, {channels}), momentum, epsilon, are_used});
  }
  const py::gil_scoped_release released;
  trunk.forward(boards, values, statistics, results);
}

template <class Network>
void backward(Network& trunk, std::vector<Array> outputs, std::vector<Array> parameters) {
  const auto results = each(input, outputs, trunk.output_shapes());
  const auto gradients = each(output, parameters, trunk.parameter_shapes());
  const py::gil_scoped_release released;
  trunk.backward(results, gradients);
}

template <class Network>
py::class_<Network> with_passes(py::class_<Network> bound) {
  return bound.def_property_readonly("output_shapes", &Network::output_shapes)
      .def_property_readonly("parameter_shapes", &Network::parameter_shapes)
      .def("forward", &forward<Network>, "planes"_a.noconvert(), "parameters"_a.noconvert(),
           "norms"_a.noconvert(), "outputs"_a.noconvert())
      .def("backward", &backward<Network>, "outputs"_a.noconvert(), "parameters"_a.noconvert());
}

void muon_step(Muon& muon, std::vector<Array> weights, std::vector<Array> gradients,
               std::vector<Array> momenta, float momentum, float shrink, float size) {
  const Shapes shapes(weights.size(), {muon.rows(), muon.columns()});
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

using Integers = py::array_t<int32_t, py::array::c_style>;

class TableStep {
 public:
  TableStep(const Encoder& encoder, const std::string& weights, const std::string& kernels)
      : layout_(network::parse_weights(weights), encoder.info()),
        logits_(encoder.info().logits()),
        terms_(encoder.info().logits_per_move()),
        kernels_(network::kernels_named(kernels)) {}

  // From the arrays of a PackedBatch. It adds to the gradients, and returns the two losses.
  std::pair<double, double> run(const py::array_t<uint8_t, py::array::c_style>& packed,
                                const Integers& logits, const Array& policy, const Integers& ends,
                                const Array& value, const Array& bound,
                                std::vector<Array> parameters, std::vector<Array> gradients) {
    const Shapes shapes{{1 << layout_.row_bits, tables::kRowLanes},
                        {layout_.inputs(), tables::kRowLanes},
                        {1 << layout_.move_bits},
                        {logits_}};
    const auto from = each(input, parameters, shapes);
    const auto to = each(output, gradients, shapes);
    const auto count = static_cast<int>(ends.size());
    const size_t bytes = layout_.planes.packed_bytes();
    const std::span all(logits.data(), logits.size()), last(ends.data(), ends.size());
    const float *shares = input(policy, {static_cast<int>(all.size())}),
                *values = input(value, {count}), *bounds = input(bound, {count});
    if (count == 0 || packed.size() != std::ssize(last) * static_cast<ptrdiff_t>(bytes) ||
        last.front() < 0 || !std::ranges::is_sorted(last) || last.back() != std::ssize(all) ||
        std::ranges::any_of(last, [&](int end) { return end % terms_ != 0; }) ||
        std::ranges::any_of(all, [&](int logit) { return logit < 0 || logit >= logits_; })) {
      throw py::value_error("this is not a packed batch of this game");
    }
    const uint8_t* planes = packed.data();
    const py::gil_scoped_release released;
    tables::Gradients sums(layout_, terms_, kernels_);
    tables::Losses losses;
    for (int i = 0, first = 0; i < count; first = last[i++]) {
      sums.add({planes + i * bytes, all.subspan(first, last[i] - first), shares + first, values[i],
                bounds[i]},
               1.0f / static_cast<float>(count), {from[0], from[1], from[2], from[3]},
               {to[0], to[1], to[2], to[3]}, losses);
    }
    return {losses.policy, losses.value};
  }

 private:
  tables::Layout layout_;
  int logits_, terms_;
  const network::Kernels& kernels_;
};

}  // namespace

void bind_training(py::module_& module) {
  with_passes(py::class_<Trunk>(module, "Trunk"))
      .def(py::init([](int batch, int height, int width, int planes, int channels,
                       const std::vector<bool>& pooling, const std::vector<int>& heads, int threads,
                       const std::string& kernels) {
             return std::make_unique<Trunk>(Shape{batch, height, width, planes, channels}, pooling,
                                            heads, find_kernels(kernels), threads);
           }),
           "batch"_a, "height"_a, "width"_a, "planes"_a, "channels"_a, "pooling"_a, "heads"_a,
           "threads"_a = 1, "kernels"_a = "");

  with_passes(py::class_<DenseNetwork>(module, "DenseNetwork"))
      .def(py::init([](int batch, int planes, int channels, int blocks,
                       const std::vector<int>& heads, int threads, const std::string& kernels) {
             return std::make_unique<DenseNetwork>(Shape{batch, 1, 1, planes, channels}, blocks,
                                                   heads, find_kernels(kernels), threads);
           }),
           "batch"_a, "planes"_a, "channels"_a, "blocks"_a, "heads"_a, "threads"_a = 1,
           "kernels"_a = "");

  py::class_<Muon>(module, "Muon")
      .def(py::init([](int rows, int columns, const std::array<float, 3>& coefficients, int rounds,
                       int threads, const std::string& kernels) {
             return std::make_unique<Muon>(rows, columns, Muon::NewtonSchulz{coefficients, rounds},
                                           find_kernels(kernels), threads);
           }),
           "rows"_a, "columns"_a, "coefficients"_a, "rounds"_a, "threads"_a = 1, "kernels"_a = "")
      .def("step", &muon_step, "weights"_a.noconvert(), "gradients"_a.noconvert(),
           "momenta"_a.noconvert(), "momentum"_a, "shrink"_a, "size"_a);

  py::class_<TableStep>(module, "TableStep")
      .def(py::init<const Encoder&, std::string, std::string>(), "encoder"_a, "weights"_a,
           "kernels"_a = "")
      .def("run", &TableStep::run, "packed"_a, "logits"_a, "policy"_a, "ends"_a, "value"_a,
           "bound"_a, "parameters"_a.noconvert(), "gradients"_a.noconvert());

  module.def("average_orbits", &tie, "values"_a.noconvert(), "orbits"_a.noconvert());
}

}  // namespace polygames::bindings
