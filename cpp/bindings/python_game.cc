// A game whose rules run in Python: see `GameAdapter` in pypolygames/games/adapter.py.
//
// A Python position never changes once it is made, so a state is just a pointer to one, and copying
// is free. Recent moves are remembered, so a descent through the tree runs Python only at its leaf.

#include <cmath>
#include <mutex>

#include "cpp/bindings/bindings.h"
#include "games/core/errors.h"
#include "games/core/game.h"
#include "games/core/hash.h"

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

struct Node {
  uint64_t path;  // a hash of the actions that lead here
  py::object position;
  Player mover;
  Actions actions;
  std::vector<double> numbers;  // the odds of chance's actions, or the returns at the end
  mutable std::vector<std::string> names;  // of the actions, once asked for; under the GIL

  size_t index_of(Action action) const {
    return std::ranges::find(actions, action) - actions.begin();
  }
};

using SharedNode = std::shared_ptr<const Node>;

SharedNode make_node(uint64_t path, const py::tuple& entry) {
  return share(new const Node{path,
                              entry[0],
                              entry[1].cast<Player>(),
                              entry[2].cast<Actions>(),
                              entry[3].cast<std::vector<double>>(),
                              {}});
}

Returns returns_from(const std::vector<double>& numbers) {
  Returns returns{};
  std::copy_n(numbers.begin(), std::min(numbers.size(), returns.size()), returns.begin());
  return returns;
}

class GameAdapter {
 public:
  GameAdapter(const py::object& adapter, const PlaneShape& shape)
      : shape(shape),
        python(adapter),
        step_(adapter.attr("step")),
        planes_(adapter.attr("planes")) {}

  SharedNode after(const Node& node, Action action) {
    const uint64_t path = mix(combine(node.path, action + 1));
    SharedNode& slot = recent_[path % recent_.size()];
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock && slot && slot->path == path) {
      return slot;
    }
    return with_gil([&] {
      SharedNode next = make_node(path, step_(node.position, action));
      SharedNode evicted = next;  // freed after the lock is, as that may run Python
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) slot.swap(evicted);
      return next;
    });
  }

  // Each version of the encoder gives the same numbers a shape of its own.
  void encode(const Node& node, Player viewer, Planes& planes) const {
    const PlaneShape& wanted = planes.shape();
    with_gil([&] {
      const FloatArray array = planes_(node.position, viewer);
      if (array.size() != wanted.cells() * wanted.field_planes) {
        throw std::logic_error("an adapter gave planes of the wrong size");
      }
      const float* value = array.data();
      for (int plane = 0; plane < wanted.field_planes; ++plane) {
        for (int cell = 0; cell < wanted.cells(); ++cell) {
          planes.set_field(plane, cell, squashed(*value++));
        }
      }
    });
    // The rules' own planes may not say whose view they are.
    if (shape.number_planes > 0) planes.set_number(viewer, 1);
  }

  const PlaneShape shape;
  const py::object python;

 private:
  static constexpr size_t kRecentNodes = 4096;

  // Counts and scores may be far larger than a network's inputs should be.
  static float squashed(float value) {
    if (std::abs(value) <= 1) return value;
    if (!std::isfinite(value))
      throw UserError("the game's planes hold a number that is not finite");
    return std::copysign(1 + std::log(std::abs(value)), value);
  }

  py::object step_;
  py::object planes_;
  std::mutex mutex_;  // never waited for: in a forked process, its holder may be gone
  std::vector<SharedNode> recent_{kRecentNodes};
};

class PythonState final : public CopyableState<PythonState> {
 public:
  PythonState(std::shared_ptr<GameAdapter> adapter, SharedNode node)
      : adapter_(std::move(adapter)), node_(std::move(node)) {}

  Player mover() const override { return node_->mover; }
  void add_actions(Actions& actions) const override {
    actions.insert(actions.end(), node_->actions.begin(), node_->actions.end());
  }
  void play(Action action) override { node_ = adapter_->after(*node_, action); }
  Returns result() const override { return returns_from(node_->numbers); }

  double probability(Action outcome, const Actions&) const override {
    return node_->numbers.at(node_->index_of(outcome));
  }
  Action draw_outcome(Rng& rng, Actions&) const override {
    const int count = static_cast<int>(node_->numbers.size());
    return node_->actions[rng.weighted(count, [&](int i) { return node_->numbers[i]; })];
  }

  uint64_t hash() const override {
    uint64_t hash =
        hash_bytes(hash_of(mover()), node_->actions.data(), node_->actions.size() * sizeof(Action));
    for (Player viewer = 0; viewer < std::max(adapter_->shape.number_planes, 1); ++viewer) {
      if (mover() >= 0 && viewer != mover()) continue;
      Planes planes(adapter_->shape);
      encode(viewer, planes);
      hash = hash_bytes(hash, planes.fields().data(), planes.fields().size_bytes());
    }
    return hash;
  }

  std::string action_name(Action action) const override {
    return with_gil([&] {
      if (node_->names.empty()) {
        node_->names =
            adapter_->python.attr("names")(node_->position).cast<std::vector<std::string>>();
      }
      return node_->names.at(node_->index_of(action));
    });
  }

  // Stored games may tell names that differ only in case apart by their actions, as in bxc4:1234.
  Action parse_action(std::string_view name) const override {
    for (const Action action : node_->actions) {
      const std::string suffix = ':' + std::to_string(action);
      if (name.ends_with(suffix) && name == action_name(action) + suffix) return action;
    }
    return State::parse_action(name);
  }

  Board board() const override {
    using Cells = std::vector<std::tuple<std::string, float, float, int, std::string>>;
    using Segments = std::vector<std::tuple<float, float, float, float, int>>;
    using Picture = std::tuple<std::vector<std::string>, Cells, Segments, bool, std::string>;
    const auto [notes, cells, segments, hexagonal, svg] =
        with_gil([&] { return adapter_->python.attr("board")(node_->position).cast<Picture>(); });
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

  Returns playout(Rng& rng, Actions&) override {
    return returns_from(with_gil([&] {
      return adapter_->python.attr("playout")(node_->position, rng.next(), plies_left())
          .cast<std::vector<double>>();
    }));
  }

  void encode(Player viewer, Planes& planes) const { adapter_->encode(*node_, viewer, planes); }
  int logit(Action action) const { return action; }

 private:
  std::shared_ptr<GameAdapter> adapter_;
  SharedNode node_;
};

using Layout = std::tuple<std::array<int, 3>, int, int>;  // see adapter.py

EncoderInfo encoder_of(const Layout& layout, int version, int players) {
  const auto& [shape, policy_planes, extra_logits] = layout;
  return {.version = version,
          .planes = {.width = shape[2],
                     .height = shape[1],
                     .number_planes = players > 1 ? players : 0,
                     .field_planes = shape[0]},
          .policy_planes = policy_planes,
          .extra_logits = extra_logits};
}

std::shared_ptr<const Game> make_python_game(const py::object& adapter, Origin origin) {
  const auto number = [&](const char* name) { return adapter.attr(name).cast<int>(); };
  const int players = number("players");
  const auto earlier = adapter.attr("earlier_layouts").cast<std::vector<Layout>>();
  const Layout newest{adapter.attr("shape").cast<std::array<int, 3>>(), number("policy_planes"),
                      number("extra_logits")};
  EncoderInfo encoder = encoder_of(newest, static_cast<int>(earlier.size()) + 1, players);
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
                      .teams = adapter.attr("teams").cast<std::vector<int>>()};
  const PythonState start(share(new GameAdapter(adapter, encoder.planes)),
                          make_node(0, adapter.attr("start")()));
  std::vector<std::shared_ptr<const Encoder>> encoders{
      std::make_shared<OwnEncoder<PythonState>>(std::move(encoder))};
  for (int version = 1; const Layout& layout : earlier) {
    encoders.push_back(
        std::make_shared<OwnEncoder<PythonState>>(encoder_of(layout, version++, players)));
  }
  const auto game = std::make_shared<Game>(info, start.clone(), std::move(encoders));
  game->set_origin(std::move(origin));
  return game;
}

}  // namespace

void bind_python_game(py::module_& module) {
  module.def("make_python_game", &make_python_game, "adapter"_a, "origin"_a);
}

}  // namespace polygames::bindings
