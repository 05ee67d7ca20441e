// A game whose rules run in Python: see `GameAdapter` in pypolygames/rules/hosted.py.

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

struct PythonPosition : HostedPosition {
  py::object position;
  mutable std::vector<std::string> names{};  // of the actions, once asked for; under the GIL
};

class PythonHost final : public Host {
 public:
  explicit PythonHost(const py::object& adapter)
      : adapter_(adapter), step_(adapter.attr("step")), planes_(adapter.attr("planes")) {}

  std::shared_ptr<HostedPosition> start() override {
    return with_gil([&] { return position_from(adapter_.attr("start")()); });
  }

  std::shared_ptr<HostedPosition> step(const HostedPosition& from, Action action) override {
    return with_gil([&] { return position_from(step_(own(from).position, action)); });
  }

  void planes(const HostedPosition& of, Player viewer, std::span<float> values) override {
    with_gil([&] {
      const FloatArray array = planes_(own(of).position, viewer);
      if (array.size() != std::ssize(values)) {
        throw std::logic_error("an adapter gave planes of the wrong size");
      }
      std::copy_n(array.data(), values.size(), values.begin());
    });
  }

  std::string name(const HostedPosition& in, size_t index) override {
    return with_gil([&] {
      if (own(in).names.empty()) {
        own(in).names = adapter_.attr("names")(own(in).position).cast<std::vector<std::string>>();
      }
      return own(in).names.at(index);
    });
  }

  Board board(const HostedPosition& of) override {
    using Cells = std::vector<std::tuple<std::string, float, float, int, std::string>>;
    using Segments = std::vector<std::tuple<float, float, float, float, int>>;
    using Picture = std::tuple<std::vector<std::string>, Cells, Segments, bool, std::string>;
    const auto [notes, cells, segments, hexagonal, svg] =
        with_gil([&] { return adapter_.attr("board")(own(of).position).cast<Picture>(); });
    Board board{.shape = hexagonal ? Board::Shape::kHexagon : Board::Shape::kSquare,
                .notes = notes,
                .svg = svg};
    for (const auto& [name, x, y, owner, piece] : cells) {
      board.cells.push_back({name, x, y, owner, piece});
    }
    for (const auto& [x1, y1, x2, y2, owner] : segments) {
      board.segments.push_back({x1, y1, x2, y2, owner});
    }
    return board;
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

  static std::shared_ptr<HostedPosition> position_from(const py::tuple& entry) {
    return share(new PythonPosition{
        {entry[1].cast<Player>(), entry[2].cast<Actions>(), entry[3].cast<std::vector<double>>()},
        entry[0]});
  }

  py::object adapter_;
  py::object step_;
  py::object planes_;
};

std::shared_ptr<const Game> make_python_game(const py::object& adapter, Origin origin) {
  const auto number = [&](const char* name) { return adapter.attr(name).cast<int>(); };
  const int players = number("players");
  const auto earlier = adapter.attr("earlier_layouts").cast<std::vector<HostedLayout>>();
  const HostedLayout newest{adapter.attr("shape").cast<std::array<int, 3>>(),
                            number("policy_planes"), number("extra_logits")};
  EncoderInfo encoder = hosted_encoder(newest, static_cast<int>(earlier.size()) + 1, players);
  using Tables = std::vector<std::tuple<std::vector<int>, std::vector<int>, std::vector<int>>>;
  for (const auto& [cells, logits, planes] : adapter.attr("symmetries").cast<Tables>()) {
    Symmetry& symmetry = encoder.symmetries.emplace_back(Symmetry{cells, logits});
    if (!std::ranges::is_sorted(planes)) symmetry.fields = planes;
  }
  const GameInfo info{.name = adapter.attr("name").cast<std::string>(),
                      .players = players,
                      .zero_sum = adapter.attr("zero_sum").cast<bool>(),
                      .max_actions = number("max_actions"),
                      .max_plies = number("max_plies"),
                      .cyclic = adapter.attr("cyclic").cast<bool>(),
                      .in_python = true,
                      .teams = adapter.attr("teams").cast<std::vector<int>>(),
                      .easier = {.options = adapter.attr("easier").cast<GameOptions>()}};
  std::vector encoders{std::move(encoder)};
  for (int version = 1; const HostedLayout& layout : earlier) {
    encoders.push_back(hosted_encoder(layout, version++, players));
  }
  const auto game = make_hosted_game(info, share(new PythonHost(adapter)), encoders);
  game->set_origin(std::move(origin));
  return game;
}

}  // namespace

void bind_python_game(py::module_& module) {
  module.def("make_python_game", &make_python_game, "adapter"_a, "origin"_a);
}

}  // namespace polygames::bindings
