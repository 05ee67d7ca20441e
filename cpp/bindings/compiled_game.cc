// Compiled rules beside their interpreter, which names moves, draws, and takes over after a fault.

#include "cpp/bindings/compiled_host.h"
#include "cpp/bindings/python_game.h"

namespace polygames::bindings {
namespace {

using compiled::Value;

std::span<const uint64_t> words_of(const py::array_t<uint64_t>& words) {
  return {words.data(), static_cast<size_t>(words.size())};
}

const compiled::Code* code_at(uintptr_t address) {
  return reinterpret_cast<const compiled::Code*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Makes Python's own objects of moves and outcomes, through a Translation.
class Rebuilder {
 public:
  Rebuilder(const compiled::Program& program, const py::object& translation)
      : program_(program),
        rebuild_(translation.attr("rebuild")),
        objects_(translation.attr("objects")) {}

  py::list all(std::span<const Value> values) const {
    py::list made;
    for (const Value own : values) {
      if (own.exists()) made.append(one(own));
    }
    return made;
  }

  py::object one(Value value) const {
    if (value.type() == compiled::kInt && value.is_int()) return py::int_(value.number());
    if (const int record = program_.record_of(value); record >= 0) {
      if (py::object known = objects_[record]; !known.is_none()) return known;
    }
    return rebuild_(value.type(), content_of(value));
  }

 private:
  py::object content_of(Value value) const {
    if (value.is_pair()) return py::make_tuple(value.first(), value.second());
    if (!value.is_object()) return py::int_(value.number());
    if (const auto* own = value.as<compiled::Text>()) return py::cast(letters_of(*own));
    if (const auto* own = value.as<compiled::Sequence>()) return all({own->begin(), own->end()});
    if (const auto* own = value.as<compiled::Float>()) return py::float_(own->number);
    if (const auto* own = value.as<compiled::Wide>()) {
      return (py::int_(static_cast<int64_t>(own->high)) << py::int_(64)) | py::int_(own->low);
    }
    py::dict parts;
    if (const auto* set = value.as<compiled::Set>()) {
      for (const auto& [hash, key] : std::span(set->entries, set->mask + 1)) {
        if (key.exists()) parts[one(key)] = py::none();
      }
    } else if (const auto* instance = value.as<compiled::Instance>()) {
      for (int slot = 0; slot < program_.tables().classes[instance->type]->size; ++slot) {
        if (instance->slots[slot].exists()) parts[py::int_(slot)] = one(instance->slots[slot]);
      }
    } else {
      throw UserError("a move or an outcome is not plain data");
    }
    return parts;
  }

  const compiled::Program& program_;
  py::object rebuild_;
  py::list objects_;
};

class AssistedHost final : public CompiledHost {
 public:
  // The assistant is of pypolygames/rules/compiler/assistant.py.
  AssistedHost(uintptr_t code, const py::array_t<uint64_t>& constants, const py::object& assistant)
      : CompiledHost(code_at(code), words_of(constants)),
        assistant_(assistant),
        rebuilder_(program(), assistant.attr("translation")),
        python_(PythonHost::make(assistant.attr("adapter"))) {}

  std::shared_ptr<HostedPosition> step(const HostedPosition& position, Action action) override {
    return own(position) ? CompiledHost::step(position, action) : python_->step(position, action);
  }

  std::shared_ptr<HostedPosition> finish_move(const HostedPosition& position,
                                              const ChooseOutcome& choose,
                                              Actions& taken) override {
    return own(position) ? CompiledHost::finish_move(position, choose, taken) : nullptr;
  }

  bool may_end_with(const HostedPosition& position, Action action) override {
    return !own(position) || CompiledHost::may_end_with(position, action);
  }

  std::vector<double> playout(const HostedPosition& from, uint64_t seed, int plies) override {
    return own(from) ? CompiledHost::playout(from, seed, plies)
                     : python_->playout(from, seed, plies);
  }

  void planes(const HostedPosition& of, Player viewer, std::span<float> values) override {
    if (Fault fault; own(of) && try_planes(of, viewer, values, fault)) return;
    ask(of, [&](const HostedPosition& twin) { python_->planes(twin, viewer, values); });
  }

  std::string name(const HostedPosition& in, size_t index) override {
    return ask(in, [&](const HostedPosition& twin) { return python_->name(twin, index); });
  }

  std::vector<std::string> stored_names(const HostedPosition& in) override {
    return ask(in, [&](const HostedPosition& twin) { return python_->stored_names(twin); });
  }

  Board board(const HostedPosition& of, Player viewer) override {
    return ask(of, [&](const HostedPosition& twin) { return python_->board(twin, viewer); });
  }

 private:
  static const CompiledPosition* own(const HostedPosition& position) {
    return dynamic_cast<const CompiledPosition*>(&position);
  }

  std::vector<Logit> logits_of(compiled::Runner&, Player mover,
                               std::span<const Value> moves) override {
    return with_gil([&] {
      return assistant_.attr("logits")(mover, rebuilder_.all(moves)).cast<std::vector<Logit>>();
    });
  }

  std::shared_ptr<HostedPosition> rescue(const CompiledPosition* from, int place,
                                         const Fault& fault) override {
    Trail trail = from != nullptr ? from->trail : Trail{};
    if (from != nullptr) trail.push_back(place);
    const CompiledPosition* base = from != nullptr && from->is_mid_move ? from->base.get() : from;
    return with_gil([&] {
      const py::object store = base != nullptr ? py::cast(base->store) : py::none();
      try {
        return python_->position_from(assistant_.attr("take_over")(
            store, options_taken(base, trail), fault.reason, fault.site, fault.refused_site));
      } catch (const py::error_already_set&) {
        assistant_.attr("replay")(options_taken(nullptr, trail));  // its message has all the moves
        throw;
      }
    });
  }

  // Those of a trail after a position on it; with none, from the start.
  py::list options_taken(const CompiledPosition* from, const Trail& trail) {
    Fault fault;
    py::list options;
    auto position = from != nullptr ? from->shared_from_this() : try_step(nullptr, 0, fault);
    while (position && position->trail.size() < trail.size()) {
      const int place = trail[position->trail.size()];
      options.append(rebuilder_.one(position->options.at(place)));
      const bool is_last = position->trail.size() + 1 == trail.size();
      position = is_last ? nullptr : try_step(position.get(), place, fault);
    }
    return options;
  }

  // Puts a question to the same position in the interpreter.
  template <class Question>
  auto ask(const HostedPosition& position, Question question) -> decltype(question(position)) {
    const CompiledPosition* asked = own(position);
    if (asked == nullptr) return question(position);
    return with_gil([&] {
      std::shared_ptr<HostedPosition> twin = asked->twin;
      if (!twin) {
        twin = asked->twin = python_->position_from(assistant_.attr("twin")(
            asked->store, asked->mover, rebuilder_.all(asked->options), asked->is_mid_move));
      }
      try {
        return question(*twin);
      } catch (const UserError&) {  // again, so that its message has the moves
        return question(*python_->position_from(
            assistant_.attr("replay")(options_taken(nullptr, asked->trail))));
      }
    });
  }

  py::object assistant_;
  Rebuilder rebuilder_;
  std::shared_ptr<PythonHost> python_;
};

// Whether each slot of its table is empty, full or deleted.
std::string layout_of_set(const py::anyset& set) {
  const auto* own = reinterpret_cast<const PySetObject*>(set.ptr());
  std::string layout;
  for (const setentry& entry : std::span(own->table, own->mask + 1)) {
    layout += entry.key == nullptr ? 'e' : entry.hash == -1 ? 'd' : 'f';
  }
  return layout;
}

// A position, or else the reason and the sites of a fault.
py::object step_or_fault(CompiledHost& host, const CompiledPosition* from, int place) {
  Fault fault;
  const auto made = host.try_step(from, place, fault);
  return made ? py::cast(made)
              : py::object(py::make_tuple(fault.reason, fault.site, fault.refused_site));
}

}  // namespace

void bind_compiled_game(py::module_& module) {
  py::class_<CompiledPosition, std::shared_ptr<CompiledPosition>>(module, "CompiledPosition")
      .def_readonly("mover", &CompiledPosition::mover)
      .def_property_readonly("choices",
                             [](const CompiledPosition& own) { return own.options.size(); })
      .def_readonly("store", &CompiledPosition::store)
      .def_readonly("numbers", &CompiledPosition::numbers);
  py::class_<CompiledHost, std::shared_ptr<CompiledHost>>(module, "CompiledRules")
      .def(py::init([](uintptr_t code, const py::array_t<uint64_t>& constants,
                       const py::object& assistant) -> std::shared_ptr<CompiledHost> {
             if (!assistant.is_none()) return share(new AssistedHost(code, constants, assistant));
             return std::make_shared<CompiledHost>(code_at(code), words_of(constants));
           }),
           "code"_a, "constants"_a, "assistant"_a)
      .def("step", &step_or_fault, "position"_a.none(true), "place"_a)
      .def(
          "options",
          [](const CompiledHost& host, const CompiledPosition& position, const py::object& by) {
            return Rebuilder(host.program(), by).all(position.options);
          },
          "position"_a, "translation"_a)
      .def(
          "planes",
          [](CompiledHost& host, const CompiledPosition& position, Player viewer, size_t size) {
            std::vector<float> values(size);
            Fault fault;
            return host.try_planes(position, viewer, values, fault) ? values : std::vector<float>{};
          },
          "position"_a, "viewer"_a, "size"_a)
      .def("last_fault",
           [](const CompiledHost&) {
             const compiled::Runner& m = compiled::Runner::current();
             return std::tuple(m.failed() ? m.fault() : "", m.fault_site, m.refused_site);
           })
      .def("standalone_game",
           [](const std::shared_ptr<CompiledHost>& host) -> std::shared_ptr<const Game> {
             return CompiledHost::make_game(host);
           })
      .def(
          "game",
          [](const std::shared_ptr<CompiledHost>& host, const py::object& adapter, Origin origin) {
            const auto [planes, rows, columns] = adapter.attr("shape").cast<std::array<int, 3>>();
            const GameInfo info{.costly_moves = !host->has_cheap_moves(rows * columns)};
            return make_adapted_game(adapter, host, info, std::move(origin));
          },
          "adapter"_a, "origin"_a);
  module.def("layout_of_set", &layout_of_set, "set"_a);
}

}  // namespace polygames::bindings
