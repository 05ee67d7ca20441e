#pragma once

#include <pybind11/native_enum.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

namespace polygames::bindings {

namespace py = pybind11;
using namespace py::literals;

using WithoutGil = py::call_guard<py::gil_scoped_release>;

// For long work that has let go of the GIL: lets Ctrl-C through as an exception.
inline void check_signals() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

// An array that owns `items`, with no copy.
template <class Item, class Stored>
py::array_t<Item> to_array(std::vector<Stored> items, std::vector<py::ssize_t> shape) {
  static_assert(sizeof(Item) == sizeof(Stored));
  auto* owned = new std::vector<Stored>(std::move(items));
  const py::capsule owner(owned, [](void* held) { delete static_cast<decltype(owned)>(held); });
  return py::array_t<Item>(std::move(shape), reinterpret_cast<Item*>(owned->data()), owner);
}

// A read-only property for a field of an object's info().
template <class Owner, class Info, class Field>
auto info_field(Field Info::* field) {
  return [field](const Owner& owner) { return owner.info().*field; };
}

void bind_encoders(py::module_& module);
void bind_games(py::module_& module);
void bind_python_game(py::module_& module);
void bind_compiled_game(py::module_& module);
void bind_copier(py::module_& module);
void bind_models(py::module_& module);
void bind_training(py::module_& module);
void bind_play(py::module_& module);
void bind_assembler(py::module_& module);

}  // namespace polygames::bindings
