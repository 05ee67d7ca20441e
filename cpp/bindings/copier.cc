// Copies plain Python objects as `copy.deepcopy` does: see pypolygames/rules/copying.py.

#include <array>
#include <memory_resource>
#include <unordered_map>

#include "cpp/bindings/bindings.h"

namespace polygames::bindings {
namespace {

enum class CopyWay : uint8_t {
  kShare,
  kList,
  kDict,
  kSet,
  kTuple,
  kObject,
  kFrozenObject,
  kArray,
  kUnknown
};

py::object made(PyObject* object) {
  if (object == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(object);
}

bool is_atom(py::handle thing) {
  PyObject* own = thing.ptr();
  return PyLong_CheckExact(own) || own == Py_None || PyBool_Check(own) ||
         PyUnicode_CheckExact(own) || PyFloat_CheckExact(own);
}

// Each method gives a null object if it meets something that it does not know how to copy.
class Copier {
 public:
  explicit Copier(py::object way_to_copy) : way_to_copy_(std::move(way_to_copy)) {}

  py::object operator()(py::handle thing) {
    Progress progress;
    py::object twin = copy(thing, progress);
    return twin ? twin : py::none();
  }

 private:
  static constexpr int kMostDepth = 100;
  static constexpr size_t kLeastRememberedItems = 8;
  static constexpr size_t kMostRemembered = 1024;

  struct Progress {
    std::array<std::byte, 2048> room;  // spares most copies the allocator
    std::pmr::monotonic_buffer_resource memory{room.data(), room.size()};
    std::pmr::unordered_map<PyObject*, py::object> copies{&memory};  // what was shared still is
    int depth = 0;
  };

  py::object copy(py::handle thing, Progress& progress) {
    PyObject* own = thing.ptr();
    const CopyWay way = is_atom(thing) ? CopyWay::kShare : way_for(py::type::handle_of(thing));
    if (way == CopyWay::kShare) return py::reinterpret_borrow<py::object>(thing);
    if (const auto known = progress.copies.find(own); known != progress.copies.end())
      return known->second;
    if (++progress.depth > kMostDepth) return {};
    py::object twin = copy_as(way, thing, progress);
    --progress.depth;
    return twin;
  }

  py::object copy_as(CopyWay way, py::handle thing, Progress& progress) {
    switch (way) {
      case CopyWay::kList:
        return copy_list(thing, progress);
      case CopyWay::kDict:
        return copy_dict(thing, progress);
      case CopyWay::kSet:
        return copy_set(thing, progress);
      case CopyWay::kTuple:
        return copy_tuple(py::reinterpret_borrow<py::tuple>(thing), progress);
      case CopyWay::kObject:
      case CopyWay::kFrozenObject:
        return copy_object(thing, way == CopyWay::kFrozenObject, progress);
      case CopyWay::kArray:
        if (py::reinterpret_borrow<py::array>(thing).dtype().attr("hasobject").cast<bool>())
          return {};
        return progress.copies[thing.ptr()] = thing.attr("__copy__")();
      default:
        return {};
    }
  }

  py::object copy_list(py::handle list, Progress& progress) {
    py::object twin = progress.copies[list.ptr()] =
        PyList_CheckExact(list.ptr()) ? made(PySequence_List(list.ptr())) : list.attr("copy")();
    for (Py_ssize_t i = 0; const py::handle item : list) {
      const py::object own = copy(item, progress);
      if (!own) return {};
      if (!own.is(item)) PySequence_SetItem(twin.ptr(), i, own.ptr());
      ++i;
    }
    return twin;
  }

  py::object copy_dict(py::handle dict, Progress& progress) {
    py::object twin = progress.copies[dict.ptr()] =
        PyDict_CheckExact(dict.ptr()) ? made(PyDict_Copy(dict.ptr())) : dict.attr("copy")();
    for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(dict)) {
      if (is_atom(key) && is_atom(value)) continue;
      const py::object own = copy(value, progress);
      if (!own || !copy(key, progress).is(key)) return {};
      if (!own.is(value)) twin[key] = own;
    }
    return twin;
  }

  py::object copy_set(py::handle set, Progress& progress) {
    for (const py::handle item : set) {
      if (!copy(item, progress).is(item)) return {};
    }
    return progress.copies[set.ptr()] = set.attr("copy")();
  }

  py::object copy_tuple(const py::tuple& tuple, Progress& progress) {
    const bool is_long = tuple.size() >= kLeastRememberedItems;
    if (is_long && constants_.contains(tuple.ptr())) return tuple;
    py::object items;  // once one of them differs
    for (size_t i = 0; const py::handle item : tuple) {
      const py::object own = copy(item, progress);
      if (!own) return {};
      if (!own.is(item) && !items) items = made(PySequence_List(tuple.ptr()));
      if (items) items[py::int_(i)] = own;
      ++i;
    }
    if (items)
      return made(PyTuple_Type.tp_new(Py_TYPE(tuple.ptr()), py::make_tuple(items).ptr(), nullptr));
    if (constants_.size() >= kMostRemembered) std::exchange(constants_, {});
    if (is_long) constants_[tuple.ptr()] = tuple;
    return tuple;
  }

  py::object copy_object(py::handle thing, bool is_frozen, Progress& progress) {
    const py::object fields = made(PyObject_GenericGetDict(thing.ptr(), nullptr));
    py::object twin = progress.copies[thing.ptr()] =
        made(PyBaseObject_Type.tp_new(Py_TYPE(thing.ptr()), py::tuple().ptr(), nullptr));
    bool is_same = true;
    // One at a time, as Python's quick paths are for objects whose dict has never been asked for.
    for (const auto& [name, value] : py::reinterpret_borrow<py::dict>(fields)) {
      const py::object own = copy(value, progress);
      if (!own || PyObject_GenericSetAttr(twin.ptr(), name.ptr(), own.ptr()) != 0) {
        PyErr_Clear();
        return {};
      }
      is_same = is_same && own.is(value);
    }
    if (is_frozen && is_same)
      twin = progress.copies[thing.ptr()] = py::reinterpret_borrow<py::object>(thing);
    return twin;
  }

  CopyWay way_for(py::handle type) {
    if (const auto known = ways_.find(type.ptr()); known != ways_.end()) return known->second.first;
    const auto way = way_to_copy_(type).cast<CopyWay>();
    ways_[type.ptr()] = {way, py::reinterpret_borrow<py::object>(type)};
    return way;
  }

  py::object way_to_copy_;
  // Both hold their keys, whose addresses can then be no other's.
  std::unordered_map<PyObject*, std::pair<CopyWay, py::object>> ways_;
  std::unordered_map<PyObject*, py::object> constants_;  // tuples in which nothing can change
};

}  // namespace

void bind_copier(py::module_& module) {
  py::native_enum<CopyWay>(module, "CopyWay", "enum.Enum")
      .value("SHARE", CopyWay::kShare)
      .value("LIST", CopyWay::kList)
      .value("DICT", CopyWay::kDict)
      .value("SET", CopyWay::kSet)
      .value("TUPLE", CopyWay::kTuple)
      .value("OBJECT", CopyWay::kObject)
      .value("FROZEN_OBJECT", CopyWay::kFrozenObject)
      .value("ARRAY", CopyWay::kArray)
      .value("UNKNOWN", CopyWay::kUnknown)
      .finalize();
  py::class_<Copier>(module, "Copier")
      .def(py::init<py::object>(), "way_to_copy"_a)
      .def("__call__", &Copier::operator(), "thing"_a);
}

}  // namespace polygames::bindings
