#include "cpp/bindings/bindings.h"
#include "cpp/evaluator/cache.h"
#include "cpp/evaluator/channel.h"
#include "cpp/evaluator/native.h"
#include "cpp/evaluator/rollout.h"
#include "cpp/evaluator/tables.h"
#include "cpp/evaluator/throughput.h"
#include "cpp/network/dispatch.h"

namespace polygames::bindings {
namespace {

using FloatArray = py::array_t<float, py::array::c_style | py::array::forcecast>;
using network::Precision;

py::bytes pack_weights(const std::map<std::string, FloatArray>& arrays) {
  network::Weights weights;
  for (const auto& [name, array] : arrays) {
    weights[name] = {std::vector<int32_t>(array.shape(), array.shape() + array.ndim()),
                     std::vector<float>(array.data(), array.data() + array.size())};
  }
  return network::serialize(weights);
}

py::dict weights_of(const Channel& channel) {
  py::dict arrays;
  if (const auto weights = channel.weights()) {
    for (const auto& [name, tensor] : *weights) {
      arrays[py::str(name)] =
          to_array<float>(tensor.values, {tensor.shape.begin(), tensor.shape.end()});
    }
  }
  return arrays;
}

void bind_native(py::module_& module) {
  py::native_enum<Precision>(module, "Precision", "enum.Enum")
      .value("float32", Precision::kFloat32)
      .value("int8", Precision::kInt8)
      .finalize();
  module.def("supported_kernels", [] {
    std::vector<std::string> names;
    for (const auto* kernels : network::supported_kernels()) names.emplace_back(kernels->name);
    return names;
  });
  module.def("rejected_kernels", [] { return network::best_kernels().rejected; });

  py::classh<NativeModel, Model>(module, "NativeModel")
      .def(py::init([](std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
                       Precision precision, float tolerance, const std::string& kernels) {
             return std::make_shared<NativeModel>(std::move(game), std::move(encoder),
                                                  network::kernels_named(kernels), precision,
                                                  tolerance);
           }),
           "game"_a.none(false), "encoder"_a.none(false), "precision"_a, "tolerance"_a,
           "kernels"_a = "")
      .def_property_readonly("kernels",
                             [](const NativeModel& model) { return model.kernels().name; })
      .def_property_readonly("precision",
                             [](const NativeModel& model) { return model.loaded().precision; })
      .def_property_readonly("fell_back",
                             [](const NativeModel& model) { return model.loaded().fell_back; })
      .def_property_readonly("drift", [](const NativeModel& model) {
        const Drift drift = model.loaded().drift;
        return std::pair(drift.policy, drift.value);
      });

  py::classh<TableModel, Model>(module, "TableModel")
      .def(py::init([](std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
                       const std::string& kernels) {
             return std::make_shared<TableModel>(std::move(game), std::move(encoder),
                                                 network::kernels_named(kernels));
           }),
           "game"_a.none(false), "encoder"_a.none(false), "kernels"_a = "")
      .def_property_readonly("kernels",
                             [](const TableModel& model) { return model.kernels().name; });
  module.attr("DRIFT_TOLERANCE") = kDriftTolerance;
  module.attr("LANE_UNIT") = tables::kLaneUnit;
  module.attr("LOGIT_UNIT") = tables::kLogitUnit;
}

void bind_channel(py::module_& module) {
  py::classh<Channel, Model>(module, "Channel")
      .def(py::init<std::shared_ptr<const Game>, std::shared_ptr<const Encoder>>(),
           "game"_a.none(false), "encoder"_a.none(false))
      .def(
          "gather",
          [](Channel& channel, int slot, py::array_t<uint8_t, py::array::c_style> packed,
             bool wait) {
            const std::span room(packed.mutable_data(), packed.size());
            const py::gil_scoped_release released;
            return channel.gather(slot, room, wait);
          },
          "slot"_a, "packed"_a.noconvert(), "wait"_a)
      .def(
          "answer",
          [](Channel& channel, int slot, const FloatArray& rows, bool only_finite) {
            const std::span answers(rows.data(), rows.size());
            const py::gil_scoped_release released;
            return channel.answer(slot, answers, only_finite);
          },
          "slot"_a, "rows"_a, "only_finite"_a = false)
      .def("weights", &weights_of)
      .def("close", &Channel::close, "reason"_a, WithoutGil());
}

}  // namespace

void bind_models(py::module_& module) {
  module.def("pack_weights", &pack_weights, "arrays"_a);
  py::classh<Model>(module, "Model")
      .def_property_readonly("version", &Model::version)
      .def(
          "update",
          [](Model& model, const std::string& blob) {
            model.update(network::parse_weights(blob), {});
          },
          "weights"_a, WithoutGil());
  py::classh<RolloutModel, Model>(module, "RolloutModel")
      .def(py::init<std::shared_ptr<const Game>, std::shared_ptr<const Encoder>>(),
           "game"_a.none(false), "encoder"_a = nullptr);
  py::classh<CachedModel, Model>(module, "CachedModel")
      .def(py::init<std::shared_ptr<Model>, size_t, uint32_t>(), "inner"_a.none(false), "bytes"_a,
           "max_age"_a = 0);
  module.def("step_seconds", &step_seconds, "game"_a, "encoder"_a, "seconds"_a, WithoutGil());
  py::class_<EvaluationLoop>(module, "EvaluationLoop")
      .def(py::init<std::shared_ptr<Model>>(), "model"_a.none(false))
      .def("run_once", &EvaluationLoop::run_once, WithoutGil());
  bind_native(module);
  bind_channel(module);
}

}  // namespace polygames::bindings
