#include "cpp/selfplay/assembler.h"

#include <pybind11/chrono.h>

#include "cpp/bindings/bindings.h"
#include "cpp/selfplay/record_codec.h"

namespace polygames::bindings {
namespace {

// The buffer's games at one moment. Self-play goes on while they are written out.
struct ReplaySnapshot {
  StoredGames games;
};

template <class Make>
py::dict arrays_of(Make make) {
  Batch batch = [&] {
    const py::gil_scoped_release released;
    return make();
  }();
  py::dict arrays("planes"_a = to_array<float>(std::move(batch.planes.items), batch.planes.shape),
                  "legal"_a = to_array<bool>(std::move(batch.legal.items), batch.legal.shape));
  if (batch.moves.shape.back() > 0) {
    arrays["moves"] = to_array<int64_t>(std::move(batch.moves.items), batch.moves.shape);
  }
  for (auto& [name, labels] : batch.labels) {
    arrays[name.c_str()] = to_array<float>(std::move(labels.items), labels.shape);
  }
  return arrays;
}

py::dict sample_packed(ChannelAssembler& assembler, size_t size) {
  PackedBatch batch = [&] {
    const py::gil_scoped_release released;
    return assembler.sample_packed(size);
  }();
  const auto flat = []<class Item>(std::vector<Item>& items) {
    const py::ssize_t length = std::ssize(items);
    return to_array<Item>(std::move(items), {length});
  };
  return py::dict("packed"_a = to_array<uint8_t>(std::move(batch.planes.items), batch.planes.shape),
                  "logits"_a = flat(batch.logits), "policy"_a = flat(batch.shares),
                  "ends"_a = flat(batch.ends), "value"_a = flat(batch.values),
                  "bound"_a = flat(batch.bounds));
}

void bind_params(py::module_& module) {
  py::class_<SearchParams>(module, "SearchParams")
      .def_readwrite("algorithm", &SearchParams::algorithm)
      .def_readwrite("exploration", &SearchParams::exploration)
      .def_readwrite("most_candidates", &SearchParams::most_candidates)
      .def_readwrite("value_scale", &SearchParams::value_scale);
  py::class_<SelfPlayParams>(module, "SelfPlayParams")
      .def_readonly("search", &SelfPlayParams::search)
      .def_readwrite("first_games", &SelfPlayParams::first_games)
      .def_readwrite("leaves_per_actor", &SelfPlayParams::leaves_per_actor)
      .def_readwrite("random_plies", &SelfPlayParams::random_plies)
      .def_readwrite("sampled_plies", &SelfPlayParams::sampled_plies)
      .def_readwrite("teams", &SelfPlayParams::teams)
      .def_readwrite("inner_nodes", &SelfPlayParams::inner_nodes)
      .def_readwrite("rewinds", &SelfPlayParams::rewinds)
      .def_readwrite("varies_budget", &SelfPlayParams::varies_budget)
      .def_readwrite("fast_moves", &SelfPlayParams::fast_moves)
      .def_readwrite("finishes_resigned", &SelfPlayParams::finishes_resigned)
      .def_readwrite("false_resignations", &SelfPlayParams::false_resignations);
  py::class_<ReplayParams>(module, "ReplayParams")
      .def_readwrite("least_window", &ReplayParams::least_window)
      .def_readwrite("window_share", &ReplayParams::window_share)
      .def_readwrite("capacity", &ReplayParams::capacity)
      .def_readwrite("is_on_policy", &ReplayParams::is_on_policy)
      .def_readwrite("value_lambda", &ReplayParams::value_lambda);
  py::class_<AssemblerParams>(module, "AssemblerParams")
      .def(py::init())
      .def_readwrite("actors", &AssemblerParams::actors)
      .def_readwrite("lockstep", &AssemblerParams::lockstep)
      .def_readwrite("simulations", &AssemblerParams::simulations)
      .def_readonly("self_play", &AssemblerParams::self_play)
      .def_readonly("replay", &AssemblerParams::replay)
      .def_readwrite("warmup", &AssemblerParams::warmup)
      .def_readwrite("sample_ratio", &AssemblerParams::sample_ratio)
      .def_readwrite("slack", &AssemblerParams::slack)
      .def_readwrite("league_share", &AssemblerParams::league_share)
      .def_readwrite("targets", &AssemblerParams::targets)
      .def_readwrite("seed", &AssemblerParams::seed)
      .def_readwrite("added_before", &AssemblerParams::added_before)
      .def_readwrite("outbox", &AssemblerParams::outbox);
}

void bind_results(py::module_& module) {
  py::class_<ResignationCounts>(module, "ResignationCounts")
      .def_readonly("games", &ResignationCounts::games)
      .def_readonly("resigned", &ResignationCounts::resigned)
      .def_readonly("checked", &ResignationCounts::checked)
      .def_readonly("wrong", &ResignationCounts::wrong);
  py::class_<SelfPlayStats>(module, "SelfPlayStats")
      .def_readonly("simulations", &SelfPlayStats::simulations)
      .def_readonly("queries", &SelfPlayStats::queries)
      .def_readonly("cache_hits", &SelfPlayStats::cache_hits)
      .def_readonly("games", &SelfPlayStats::games)
      .def_readonly("plies", &SelfPlayStats::plies)
      .def_readonly("positions", &SelfPlayStats::positions)
      .def_readonly("cut_off", &SelfPlayStats::cut_off)
      .def_readonly("draws", &SelfPlayStats::draws)
      .def_readonly("returns", &SelfPlayStats::returns)
      .def_readonly("wins", &SelfPlayStats::wins)
      .def_readonly("resignation", &SelfPlayStats::resignation)
      .def_readonly("actors_held_seconds", &SelfPlayStats::actors_held_seconds);
  py::class_<ReplaySnapshot>(module, "ReplaySnapshot")
      .def_property_readonly("games", [](const ReplaySnapshot& self) { return self.games.size(); })
      .def_property_readonly("positions",
                             [](const ReplaySnapshot& self) {
                               size_t positions = 0;
                               for (const auto& game : self.games) {
                                 positions += game->record.steps.size();
                               }
                               return positions;
                             })
      .def(
          "serialize",
          [](const ReplaySnapshot& self, size_t first, size_t count) {
            const auto rest = std::span(self.games).subspan(std::min(first, self.games.size()));
            std::string bytes;
            {
              const py::gil_scoped_release released;
              bytes = serialize_games(rest.first(std::min(count, rest.size())));
            }
            return py::bytes(bytes);
          },
          "first"_a, "count"_a);
}

void bind_codec(py::module_& module) {
  py::class_<RecordCodec>(module, "RecordCodec")
      .def(py::init<std::shared_ptr<const Game>, std::shared_ptr<const Encoder>>(),
           "game"_a.none(false), "encoder"_a.none(false))
      .def(
          "encode",
          [](const RecordCodec& self, const Playthrough& played, const std::vector<float>& returns,
             int opening_plies) {
            const auto [bytes, positions] = self.encode(played, returns, opening_plies);
            return std::pair(py::bytes(bytes), positions);
          },
          "state"_a, "returns"_a, "opening_plies"_a)
      .def("index", &RecordCodec::index, "records"_a)
      .def(
          "decode",
          [](const RecordCodec& self, const std::string& record, uint32_t step, float lambda,
             size_t most_moves) {
            return arrays_of([&] { return self.decode(record, step, lambda, most_moves); });
          },
          "record"_a, "step"_a, "value_lambda"_a, "most_moves"_a = 0);
}

}  // namespace

void bind_assembler(py::module_& module) {
  bind_codec(module);
  bind_params(module);
  bind_results(module);
  using Self = ChannelAssembler;
  py::class_<Self>(module, "ChannelAssembler", py::release_gil_before_calling_cpp_dtor())
      .def(py::init<std::shared_ptr<Model>, AssemblerParams>(), "model"_a.none(false), "params"_a)
      .def(
          "restore",
          [](Self& self, const std::string& games, size_t part, size_t parts) {
            self.restore(games, part, parts);
          },
          "games"_a, "part"_a = 0, "parts"_a = 1, WithoutGil())
      .def(
          "add_games", [](Self& self, const std::string& games) { return self.add_games(games); },
          "games"_a, WithoutGil())
      .def(
          "take_games",
          [](Self& self, size_t most_bytes) {
            const auto [bytes, games] = self.take_games(most_bytes);
            return std::pair(py::bytes(bytes), games);
          },
          "most_bytes"_a)
      .def("is_warm", &Self::is_warm)
      .def("deliver_unfinished", &Self::deliver_unfinished, WithoutGil())
      .def("raise_failure", &Self::rethrow_failure)
      .def("is_holding", &Self::is_holding)
      .def("pause", &Self::pause, "paused"_a)
      .def("start", &Self::start)
      .def("close", &Self::close, WithoutGil())
      .def("wait_for_batch", &Self::wait_for_batch, "batchsize"_a, "timeout"_a, WithoutGil())
      .def(
          "sample",
          [](Self& self, size_t size) { return arrays_of([&] { return self.sample(size); }); },
          "batchsize"_a)
      .def("sample_packed", &sample_packed, "batchsize"_a)
      .def(
          "sample_fresh",
          [](const Self& self, size_t size) {
            return arrays_of([&] { return self.sample_fresh(size); });
          },
          "batchsize"_a)
      .def(
          "update_model", [](Self& self, const std::string& blob) { self.update_model(blob); },
          "weights"_a, WithoutGil())
      .def("set_simulations", &Self::set_simulations, "simulations"_a)
      .def("set_exploration", &Self::set_exploration, "share"_a)
      .def("add_tournament_model", &Self::add_tournament_model, "name"_a, "model"_a.none(false),
           "elo"_a = 0.0)
      .def("tournament_ratings", [](const Self& self) { return self.league().ratings(); })
      .def("buffer_num_add", [](const Self& self) { return self.buffer().added(); })
      .def("buffer_num_sample", &Self::num_sampled)
      .def("buffer_size", [](const Self& self) { return self.buffer().size(); })
      .def("buffer_bytes", [](const Self& self) { return self.buffer().bytes(); })
      .def("snapshot", [](const Self& self) { return ReplaySnapshot{self.buffer().snapshot()}; })
      .def("stats", &Self::stats);
}

}  // namespace polygames::bindings
