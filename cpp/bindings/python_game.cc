#include "cpp/bindings/python_game.h"

#include <numeric>

#include "cpp/bindings/description.h"

namespace polygames::bindings {
namespace {

using FloatArray = py::array_t<float, py::array::c_style | py::array::forcecast>;

class KeptThreadState {
 public:
  KeptThreadState() {
    if (PyGILState_GetThisThreadState() != nullptr) return;
    PyGILState_Ensure();
    state_ = PyEval_SaveThread();
  }
  ~KeptThreadState() {
    if (state_ == nullptr) return;
    PyEval_RestoreThread(state_);
    PyGILState_Release(PyGILState_UNLOCKED);
  }

 private:
  PyThreadState* state_ = nullptr;
};

// The items of an array, or of bytes.
template <class Item>
void copy_buffer(const py::handle& source, std::vector<Item>& items) {
  Py_buffer view;
  if (PyObject_GetBuffer(source.ptr(), &view, PyBUF_SIMPLE) != 0) throw py::error_already_set();
  items.resize(view.len / sizeof(Item));
  std::copy_n(static_cast<const Item*>(view.buf), items.size(), items.begin());
  PyBuffer_Release(&view);
}

// False unless it is a flat list of just so many plain numbers.
bool read_numbers(const py::object& given, std::span<float> values) {
  if (!PyList_CheckExact(given.ptr()) || py::len(given) != values.size()) return false;
  for (auto value = values.begin();
       const py::handle item : py::reinterpret_borrow<py::list>(given)) {
    if (!PyFloat_Check(item.ptr()) && !PyLong_Check(item.ptr())) return false;
    *value++ = static_cast<float>(PyFloat_Check(item.ptr()) ? PyFloat_AsDouble(item.ptr())
                                                            : PyLong_AsDouble(item.ptr()));
  }
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return true;
}

struct PythonPosition : HostedPosition {
  py::object position;
  mutable std::vector<std::string> names{};  // of the actions, as they are asked for; under the GIL
};

class AdapterHost final : public PythonHost {
 public:
  explicit AdapterHost(const py::object& adapter)
      : adapter_(adapter),
        step_(adapter.attr("step")),
        planes_(adapter.attr("given_planes")),
        has_store_(adapter.attr("has_store").cast<bool>()),
        has_terms_(adapter.attr("move_terms").cast<int>() > 0),
        has_keys_(adapter.attr("has_keys").cast<bool>()) {}

  std::shared_ptr<HostedPosition> start() override {
    return with_gil([&] { return position_from(adapter_.attr("start")()); });
  }

  std::shared_ptr<HostedPosition> step(const HostedPosition& from, Action action) override {
    return with_gil([&] { return position_from(step_(own(from).position, action)); });
  }

  int foresee(const HostedPosition& in, uint64_t seed) override {
    return with_gil([&] { return adapter_.attr("foresee")(own(in).position, seed).cast<int>(); });
  }

  void planes(const HostedPosition& of, Player viewer, std::span<float> values) override {
    with_gil([&] {
      const py::object given = planes_(own(of).position, viewer);
      if (read_numbers(given, values)) return;
      const FloatArray array = adapter_.attr("checked_planes")(own(of).position, given);
      if (array.size() != std::ssize(values)) {
        throw std::logic_error("an adapter gave planes of the wrong size");
      }
      std::copy_n(array.data(), values.size(), values.begin());
    });
  }

  std::string name(const HostedPosition& in, size_t index) override {
    return with_gil([&] {
      own(in).names.resize(in.actions.size());
      std::string& name = own(in).names.at(index);
      if (name.empty())
        name = adapter_.attr("action_name")(own(in).position, index).cast<std::string>();
      return name;
    });
  }

  std::vector<std::string> stored_names(const HostedPosition& in) override {
    return with_gil([&] {
      return adapter_.attr("stored_names")(own(in).position).cast<std::vector<std::string>>();
    });
  }

  Board board(const HostedPosition& of, Player viewer) override {
    return with_gil([&] {
      const auto seat = viewer >= 0 ? std::optional(viewer) : std::nullopt;
      return board_from(adapter_.attr("board")(own(of).position, seat).cast<DrawnBoard>());
    });
  }

  Keys things() override {
    return with_gil([&] { return adapter_.attr("keys")(adapter_.attr("things")).cast<Keys>(); });
  }

  std::vector<double> playout(const HostedPosition& from, uint64_t seed, int plies) override {
    return with_gil([&] {
      return adapter_.attr("playout")(own(from).position, seed, plies).cast<std::vector<double>>();
    });
  }

 private:
  static const PythonPosition& own(const HostedPosition& position) {
    return static_cast<const PythonPosition&>(position);
  }

  std::shared_ptr<HostedPosition> position_from(const py::tuple& entry) const override {
    const auto made = share(new PythonPosition);
    made->position = entry[0];
    made->mover = entry[1].cast<Player>();
    if (const py::object actions = entry[2]; PyRange_Check(actions.ptr())) {
      made->actions.resize(py::len(actions));
      std::iota(made->actions.begin(), made->actions.end(), 0);
    } else {
      made->actions = actions.cast<Actions>();
    }
    if (const py::object numbers = entry[3]; PyObject_CheckBuffer(numbers.ptr()) != 0) {
      copy_buffer(numbers, made->numbers);
    } else {
      made->numbers = numbers.cast<std::vector<double>>();
    }
    if (has_store_) {
      copy_buffer(made->position.attr(rules_).attr(store_), made->store);
    }
    made->is_mid_move =
        made->mover == kChance && !py::getattr(made->position, pending_, py::none()).is_none();
    if (has_terms_) copy_buffer(made->position.attr(terms_), made->terms);
    if (has_keys_) made->keys = adapter_.attr(keys_)(made->position.attr(options_)).cast<Keys>();
    return made;
  }

  static py::str interned(const char* name) {
    return py::reinterpret_steal<py::str>(PyUnicode_InternFromString(name));
  }

  py::object adapter_;
  py::object step_;
  py::object planes_;
  bool has_store_;
  bool has_terms_;
  bool has_keys_;
  py::str keys_ = interned("keys");
  // Attributes of a Position, of pypolygames/rules/positions.py, and of its rules.
  py::str rules_ = interned("rules");
  py::str store_ = interned("_store");
  py::str pending_ = interned("pending");
  py::str terms_ = interned("terms");
  py::str options_ = interned("options");
};

}  // namespace

void keep_thread_state() { thread_local const KeptThreadState kept; }

std::shared_ptr<PythonHost> PythonHost::make(const py::object& adapter) {
  return share(new AdapterHost(adapter));
}

std::shared_ptr<const Game> make_adapted_game(const py::object& adapter, std::shared_ptr<Host> host,
                                              GameInfo info, Origin origin) {
  const auto read = [&]<class T>(const char* name, T& into) {
    into = adapter.attr(name).cast<T>();
  };
  read("easier", info.easier.options);
  const auto game = make_described_game(read, std::move(host), std::move(info));
  game->set_origin(std::move(origin));
  return game;
}

void bind_python_game(py::module_& module) {
  module.def(
      "make_python_game",
      [](const py::object& adapter, Origin origin) {
        return make_adapted_game(adapter, PythonHost::make(adapter),
                                 {.in_python = true, .costly_moves = true}, std::move(origin));
      },
      "adapter"_a, "origin"_a);
}

}  // namespace polygames::bindings
