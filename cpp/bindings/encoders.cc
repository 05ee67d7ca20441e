#include "cpp/bindings/bindings.h"
#include "cpp/legacy/adapter.h"
#include "games/core/extra_planes.h"

namespace polygames::bindings {
namespace {

void bind_encoder(py::module_& module) {
  const auto shape_field = [](int PlaneShape::* field) {
    return [field](const Encoder& encoder) { return encoder.info().planes.*field; };
  };
  py::classh<Encoder>(module, "Encoder")
      .def_property_readonly("name", info_field<Encoder>(&EncoderInfo::name))
      .def_property_readonly("about", info_field<Encoder>(&EncoderInfo::about))
      // Those that leave each plane in its place.
      .def_property_readonly("cell_symmetries",
                             [](const Encoder& encoder) {
                               std::vector<std::vector<int>> tables;
                               for (const Symmetry& symmetry : encoder.info().symmetries) {
                                 if (symmetry.fields.empty() && symmetry.bits.empty())
                                   tables.push_back(symmetry.cells);
                               }
                               return tables;
                             })
      .def_property_readonly("version", info_field<Encoder>(&EncoderInfo::version))
      .def_property_readonly("feature_planes", info_field<Encoder>(&EncoderInfo::feature_planes))
      .def_property_readonly("policy_planes", info_field<Encoder>(&EncoderInfo::policy_planes))
      .def_property_readonly("extra_logits", info_field<Encoder>(&EncoderInfo::extra_logits))
      .def_property_readonly("move_terms", info_field<Encoder>(&EncoderInfo::move_terms))
      .def_property_readonly("logits",
                             [](const Encoder& encoder) { return encoder.info().logits(); })
      .def_property_readonly(
          "packed_bytes",
          [](const Encoder& encoder) { return encoder.info().planes.packed_bytes(); })
      .def_property_readonly("width", shape_field(&PlaneShape::width))
      .def_property_readonly("height", shape_field(&PlaneShape::height))
      .def_property_readonly(
          "channels", [](const Encoder& encoder) { return encoder.info().planes.channels(); })
      .def_property_readonly("field_planes", shape_field(&PlaneShape::field_planes))
      .def_property_readonly("bit_planes", shape_field(&PlaneShape::bit_planes))
      .def_property_readonly("number_planes", shape_field(&PlaneShape::number_planes));
}

void bind_legacy(py::module_& module) {
  using legacy::Layout;
  py::class_<Layout>(module, "LegacyLayout")
      .def(py::init<std::string, int, int, std::vector<int>, bool, bool, bool, bool, int, int,
                    std::map<std::string, int>>(),
           "name"_a, "width"_a, "height"_a, "places"_a, "marks_cells"_a, "second_first"_a,
           "by_turn"_a, "has_swap"_a, "policy_planes"_a, "extra_logits"_a, "logits"_a);
  module.def("make_adapter", &legacy::make_adapter, "game"_a, "layout"_a);
}

}  // namespace

void bind_encoders(py::module_& module) {
  bind_encoder(module);
  bind_legacy(module);
  py::class_<ExtraPlanes>(module, "ExtraPlanes")
      .def(py::init<int, int, bool, bool, bool, bool, bool>(), "history"_a, "random"_a,
           "geometric"_a, "ones"_a, "turn"_a, "turns"_a, "border"_a);
  module.def("with_extra_planes", &with_extra_planes, "encoder"_a.none(false), "extra"_a,
             "players"_a);
}

}  // namespace polygames::bindings
