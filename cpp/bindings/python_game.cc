// A game whose rules run in Python: see `GameAdapter` in pypolygames/rules/hosted.py.

#include <numeric>

#include "cpp/bindings/bindings.h"
#include "cpp/bindings/hosted_game.h"
#include "games/core/errors.h"

namespace polygames::bindings {
namespace {

using FloatArray = py::array_t<float, py::array::c_style | py::array::forcecast>;

// Without one, Python would make and free a thread state at every call from an actor's thread.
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

// Runs Python from any thread. A user's mistake becomes a C++ one, which can be thrown again.
template <class Call>
auto with_gil(Call call) {
  thread_local const KeptThreadState kept;
  const py::gil_scoped_acquire gil;
  try {
    return call();
  } catch (const py::error_already_set& error) {
    if (!error.matches(py::module_::import("pypolygames._core").attr("UserError"))) throw;
    throw UserError(py::str(error.value()));
  }
}

// For what holds Python objects, and may be let go on any thread.
template <class Held>
std::shared_ptr<Held> share(Held* held) {
  return {held, [](Held* doomed) {
            const py::gil_scoped_acquire gil;
            delete doomed;
          }};
}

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

// From a BoardDescription, of pypolygames/rules/board.py.
Board board_from(const py::object& drawn) {
  using enum Board::Shape;
  const auto shape = drawn.attr("shape").cast<std::string>();
  Board board{.shape = shape == "hexagon" ? kHexagon
                       : shape == "point" ? kPoint
                                          : kSquare,
              .notes = drawn.attr("notes").cast<std::vector<std::string>>(),
              .white_first = drawn.attr("white_first").cast<bool>(),
              .svg = drawn.attr("svg").cast<std::string>(),
              .points = drawn.attr("scores").cast<std::vector<double>>()};
  using Cells = std::vector<std::tuple<std::string, float, float, int, std::string, float>>;
  for (const auto& [name, x, y, owner, piece, size] : drawn.attr("cells").cast<Cells>()) {
    board.cells.push_back(
        {.name = name, .x = x, .y = y, .owner = owner, .piece = piece, .size = size});
  }
  using Segments = std::vector<std::tuple<float, float, float, float, int>>;
  for (const auto& [x1, y1, x2, y2, owner] : drawn.attr("segments").cast<Segments>()) {
    board.segments.push_back({x1, y1, x2, y2, owner});
  }
  return board;
}

class PythonHost final : public Host {
 public:
  explicit PythonHost(const py::object& adapter)
      : adapter_(adapter),
        step_(adapter.attr("step")),
        planes_(adapter.attr("given_planes")),
        has_store_(adapter.attr("has_store").cast<bool>()),
        has_terms_(adapter.attr("move_terms").cast<int>() > 0) {}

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

  Board board(const HostedPosition& of) override {
    return with_gil([&] { return board_from(adapter_.attr("board")(own(of).position)); });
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

  std::shared_ptr<HostedPosition> position_from(const py::tuple& entry) const {
    const auto made = share(new PythonPosition{{.mover = entry[1].cast<Player>()}, entry[0]});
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
  // Attributes of a Position, of pypolygames/rules/positions.py, and of its rules.
  py::str rules_ = interned("rules");
  py::str store_ = interned("_store");
  py::str pending_ = interned("pending");
  py::str terms_ = interned("terms");
};

PlaneRules plane_rules_of(const py::object& adapter) {
  using Given = std::vector<std::vector<std::tuple<int, int, int, int, int, float, float>>>;
  PlaneRules rules{.legal_planes = adapter.attr("legal_planes").cast<std::vector<int>>()};
  for (const auto& viewer : adapter.attr("plane_rules").cast<Given>()) {
    std::vector<PlaneRule>& own = rules.by_viewer.emplace_back();
    for (const auto& [slot, low, high, plane, cell, base, scale] : viewer) {
      own.push_back({slot, low, high, plane, cell, base, scale});
    }
  }
  return rules;
}

std::shared_ptr<const Game> make_python_game(const py::object& adapter, Origin origin) {
  const auto number = [&](const char* name) { return adapter.attr(name).cast<int>(); };
  const int players = number("players");
  const auto earlier = adapter.attr("earlier_layouts").cast<std::vector<HostedLayout>>();
  const HostedLayout newest{adapter.attr("shape").cast<std::array<int, 3>>(),
                            number("policy_planes"), number("extra_logits")};
  EncoderInfo encoder = hosted_encoder(newest, static_cast<int>(earlier.size()) + 1, players);
  PlaneRules plane_rules = plane_rules_of(adapter);
  const bool reads_store = !plane_rules.by_viewer.empty();
  if (reads_store) {
    encoder.planes.bit_planes = number("bit_planes");
    encoder.planes.number_planes = number("number_planes");
  }
  encoder.move_terms = number("move_terms");
  encoder.checks_own_symmetries = encoder.move_terms > 0 || reads_store;
  using Tables = std::vector<std::tuple<std::vector<int>, std::vector<int>, std::vector<int>>>;
  for (const auto& [cells, logits, planes] : adapter.attr("symmetries").cast<Tables>()) {
    Symmetry& symmetry = encoder.symmetries.emplace_back(Symmetry{cells, logits});
    if (!std::ranges::is_sorted(planes)) (reads_store ? symmetry.bits : symmetry.fields) = planes;
  }
  const GameInfo info{.name = adapter.attr("name").cast<std::string>(),
                      .players = players,
                      .zero_sum = adapter.attr("zero_sum").cast<bool>(),
                      .max_actions = number("max_actions"),
                      .max_plies = number("max_plies"),
                      .cyclic = adapter.attr("cyclic").cast<bool>(),
                      .in_python = true,
                      .teams = adapter.attr("teams").cast<std::vector<int>>(),
                      .easier = {.options = adapter.attr("easier").cast<GameOptions>()},
                      .seats = adapter.attr("seats").cast<std::vector<std::string>>()};
  std::vector encoders{std::move(encoder)};
  for (int version = 1; const HostedLayout& layout : earlier) {
    encoders.push_back(hosted_encoder(layout, version++, players));
  }
  const auto game =
      make_hosted_game(info, share(new PythonHost(adapter)), encoders, std::move(plane_rules));
  game->set_origin(std::move(origin));
  return game;
}

}  // namespace

void bind_python_game(py::module_& module) {
  module.def("make_python_game", &make_python_game, "adapter"_a, "origin"_a);
}

}  // namespace polygames::bindings
