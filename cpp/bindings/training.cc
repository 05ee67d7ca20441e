#include <algorithm>

#include "cpp/bindings/bindings.h"
#include "cpp/network/dispatch.h"
#include "cpp/network/training/adamw.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/losses.h"
#include "cpp/network/training/muon.h"
#include "cpp/network/training/orbits.h"
#include "cpp/network/training/passes.h"
#include "cpp/tables/gradients.h"

namespace polygames::bindings {
namespace {

using namespace network::training;
// Each is bound with noconvert(), so that any other type or layout is refused and not copied.
template <class Number>
using ArrayOf = py::array_t<Number, py::array::c_style>;
using Array = ArrayOf<float>;

void require_aligned(const py::array& array) {
  if (reinterpret_cast<uintptr_t>(array.data()) % array.itemsize() != 0) {
    throw py::value_error("an array is not aligned");
  }
}

// Throws if it has no such axis, or nothing along it.
int length(const py::array& array, int axis) {
  if (array.shape(axis) == 0) throw py::value_error("an array is empty");
  return static_cast<int>(array.shape(axis));
}

template <class Number>
const Number* items(const ArrayOf<Number>& array, const std::vector<int>& shape) {
  if (!std::ranges::equal(std::span(array.shape(), array.ndim()), shape)) {
    throw py::value_error(py::str("an array has the shape {}, not {}")
                              .format(array.attr("shape"), py::tuple(py::cast(shape))));
  }
  require_aligned(array);
  return array.data();
}

const float* input(const Array& array, const std::vector<int>& shape) {
  return items(array, shape);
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

void forward(Passes& passes, const Array& planes, std::vector<Array> parameters,
             std::vector<Norm> norms, std::vector<Array> outputs) {
  const auto [batch, height, width, inputs, channels] = passes.shape();
  const float* boards = input(planes, {batch, height, width, inputs});
  const auto values = each(input, parameters, passes.parameter_shapes());
  const auto results = each(output, outputs, passes.output_shapes());
  std::vector<RunningStatistics> statistics;
  statistics.reserve(norms.size());
  for (auto& [mean, variance, momentum, epsilon, are_used] : norms) {
    statistics.push_back(
        {output(mean, {channels}), output(variance, {channels}), momentum, epsilon, are_used});
  }
  const py::gil_scoped_release released;
  passes.forward(boards, values, statistics, results);
}

void backward(Passes& passes, std::vector<Array> outputs, std::vector<Array> parameters) {
  const auto results = each(input, outputs, passes.output_shapes());
  const auto gradients = each(output, parameters, passes.parameter_shapes());
  const py::gil_scoped_release released;
  passes.backward(results, gradients);
}

double cross_entropy_of(Array outputs, const Array& shares, float weight,
                        const std::optional<ArrayOf<bool>>& legal,
                        const std::optional<ArrayOf<int64_t>>& terms) {
  const int batch = length(outputs, 0), columns = length(shares, 1);
  const int each = terms ? length(*terms, 2) : 1;
  return cross_entropy(std::span(output(outputs, {batch, length(outputs, 1)}), outputs.size()),
                       {batch, columns, input(shares, {batch, columns}),
                        legal ? items(*legal, {batch, columns}) : nullptr,
                        terms ? items(*terms, {batch, columns, each}) : nullptr, each},
                       weight);
}

double squared_error_of(Array outputs, const Array& labels, float weight) {
  const std::vector shape{length(outputs, 0), length(outputs, 1)};
  return squared_error(std::span(output(outputs, shape), outputs.size()), input(labels, shape),
                       weight);
}

double binary_cross_entropy_of(Array outputs, const Array& labels, float weight) {
  const int batch = length(outputs, 0), cells = length(outputs, 1), positions = length(outputs, 2);
  const int planes = length(outputs, 3), label_planes = std::max(length(labels, 3), planes);
  return binary_cross_entropy(output(outputs, {batch, cells, positions, planes}),
                              {batch, cells, positions, planes, label_planes,
                               input(labels, {batch, positions, cells, label_planes})},
                              weight);
}

AdamW make_adamw(std::vector<std::array<Array, 5>> arrays) {
  std::vector<AdamW::Tensor> tensors;
  tensors.reserve(arrays.size());
  for (auto& [weights, gradient, mean, square, steps] : arrays) {
    const int size = length(weights, 0);
    tensors.push_back({size, output(weights, {size}), input(gradient, {size}), output(mean, {size}),
                       output(square, {size}), output(steps, {1})});
  }
  return {std::move(tensors), find_kernels("")};
}

void muon_step(Muon& muon, std::vector<Array> weights, std::vector<Array> gradients,
               std::vector<Array> momenta, float momentum, float shrink, float size) {
  const Shapes shapes(weights.size(), {muon.rows(), muon.columns()});
  const auto matrices = each(output, weights, shapes), averages = each(output, momenta, shapes);
  const auto slopes = each(input, gradients, shapes);
  const py::gil_scoped_release released;
  muon.step({momentum, shrink, size}, matrices, slopes, averages);
}

void tie(Array values, const ArrayOf<int32_t>& orbits) {
  if (orbits.ndim() != 2)
    throw py::value_error("the orbits must be a matrix, with one in each row");
  require_aligned(orbits);
  const auto count = static_cast<int>(values.size());
  average_orbits(std::span(output(values, {count}), count), std::span(orbits.data(), orbits.size()),
                 orbits.shape(1));
}

using Integers = ArrayOf<int32_t>;

class TableStep {
 public:
  TableStep(const Encoder& encoder, const std::string& weights, const std::string& kernels)
      : layout_(network::parse_weights(weights), encoder.info()),
        logits_(encoder.info().logits()),
        terms_(encoder.info().logits_per_move()),
        kernels_(network::kernels_named(kernels)) {}

  // From the arrays of a PackedBatch. It adds to the gradients, and returns the two losses.
  std::pair<double, double> run(const ArrayOf<uint8_t>& packed, const Integers& logits,
                                const Array& policy, const Integers& ends, const Array& value,
                                const Array& bound, std::vector<Array> parameters,
                                std::vector<Array> gradients) {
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
  py::class_<Passes>(module, "Passes")
      .def(py::init([](int batch, int height, int width, int planes, int channels,
                       const std::vector<bool>& pooling, int policy_features, int extra_logits,
                       bool is_dense, int values, const std::vector<int>& auxiliary, int threads,
                       const std::string& kernels) {
             const Heads heads{policy_features, extra_logits, is_dense, values, auxiliary};
             return std::make_unique<Passes>(Shape{batch, height, width, planes, channels}, pooling,
                                             heads, find_kernels(kernels), threads);
           }),
           "batch"_a, "height"_a, "width"_a, "planes"_a, "channels"_a, "pooling"_a,
           "policy_features"_a, "extra_logits"_a, "is_dense"_a, "values"_a, "auxiliary"_a,
           "threads"_a = 1, "kernels"_a = "")
      .def_property_readonly("output_shapes", &Passes::output_shapes)
      .def_property_readonly("parameter_shapes", &Passes::parameter_shapes)
      .def("forward", &forward, "planes"_a.noconvert(), "parameters"_a.noconvert(),
           "norms"_a.noconvert(), "outputs"_a.noconvert())
      .def("backward", &backward, "outputs"_a.noconvert(), "parameters"_a.noconvert());

  module.def("cross_entropy", &cross_entropy_of, "outputs"_a.noconvert(), "shares"_a, "weight"_a,
             "legal"_a = py::none(), "terms"_a = py::none());
  module.def("squared_error", &squared_error_of, "outputs"_a.noconvert(), "labels"_a, "weight"_a);
  module.def("binary_cross_entropy", &binary_cross_entropy_of, "outputs"_a.noconvert(), "labels"_a,
             "weight"_a);

  py::class_<AdamW>(module, "AdamW")
      .def(py::init(&make_adamw), "arrays"_a.noconvert(), py::keep_alive<1, 2>())
      .def("step", &AdamW::step, "lr"_a, "betas"_a, "eps"_a, "weight_decay"_a,
           py::call_guard<py::gil_scoped_release>());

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
