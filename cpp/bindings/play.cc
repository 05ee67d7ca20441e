#include <pybind11/chrono.h>
#include <pybind11/functional.h>

#include "cpp/bindings/bindings.h"
#include "cpp/hidden/exploitability.h"
#include "cpp/play/analysis.h"
#include "cpp/play/match.h"
#include "cpp/play/parallel_search.h"
#include "cpp/play/results.h"
#include "cpp/play/temperature.h"
#include "cpp/play/views.h"

namespace polygames::bindings {
namespace {

void bind_search_results(py::module_& module) {
  py::class_<Candidate>(module, "Candidate")
      .def_property_readonly("move", [](const Candidate& own) { return own.line.front(); })
      .def_readonly("line", &Candidate::line)
      .def_readonly("visits", &Candidate::visits)
      .def_readonly("policy", &Candidate::policy)
      .def_readonly("prior", &Candidate::prior)
      .def_readonly("value", &Candidate::value)
      .def_readonly("proven", &Candidate::proven)
      .def_readonly("proof_plies", &Candidate::proof_plies);
  py::class_<SearchResult>(module, "SearchResult")
      .def_readonly("candidates", &SearchResult::candidates)
      .def_property_readonly("ranked", &ranked)
      .def_property_readonly("best", &SearchResult::best)
      .def_property_readonly("returns", [](const SearchResult& own) { return own.value.returns; })
      .def_property_readonly("value",
                             [](const SearchResult& own) { return own.value.returns[own.mover]; })
      .def_property_readonly("draw", [](const SearchResult& own) { return own.value.draw; })
      .def_readonly("simulations", &SearchResult::simulations)
      .def_readonly("depth", &SearchResult::depth)
      .def("likeliest",
           [](SearchResult result) {
             const auto& all = result.candidates;
             result.choice = static_cast<int>(
                 std::ranges::max_element(all, {}, &Candidate::policy) - all.begin());
             return result;
           })
      .def(
          "sampled",
          [](SearchResult result, const Playthrough& line, float temperature, uint64_t seed) {
            Rng rng(seed);
            result.choice = sample_candidate(result, line.state(), temperature, rng);
            return result;
          },
          "state"_a, "temperature"_a, "seed"_a);
  module.def("position_json", &position_json, "state"_a, "seed"_a);
  module.def("moves_json", &moves_json, "state"_a, "seed"_a);
  module.def("search_json", &search_json, "game"_a, "result"_a);
}

void bind_agents(py::module_& module) {
  py::native_enum<Algorithm>(module, "Algorithm", "enum.Enum")
      .value("gumbel", Algorithm::kGumbel)
      .value("puct", Algorithm::kPuct)
      .value("uct", Algorithm::kUct)
      .finalize();
  py::class_<Concession>(module, "Concession")
      .def(py::init<bool, std::string>(), "is_forfeit"_a, "reason"_a);
  const py::classh<Agent> agent(module, "Agent");
  py::classh<SearchAgent, Agent>(module, "SearchAgent")
      .def(py::init([](std::shared_ptr<Model> model, Algorithm algorithm, int simulations,
                       double seconds, float temperature) {
             return SearchAgent(std::move(model), {algorithm}, {simulations, seconds}, temperature);
           }),
           "model"_a.none(false), "algorithm"_a, "simulations"_a, "seconds"_a = 0.0,
           "temperature"_a = 0.0);
  py::classh<ExternalAgent, Agent>(module, "ExternalAgent")
      .def(py::init<std::function<ExternalAgent::ChooseMove()>>(), "new_game"_a.none(false));
}

void bind_match(py::module_& module) {
  py::class_<ScheduledGame>(module, "ScheduledGame")
      .def(py::init<Playthrough, std::vector<size_t>, uint64_t>(), "opening"_a, "seats"_a, "seed"_a)
      .def_readonly("opening", &ScheduledGame::opening)
      .def_readonly("seats", &ScheduledGame::seats)
      .def_readonly("seed", &ScheduledGame::seed);
  py::class_<Outcome>(module, "Outcome")
      .def(py::init<std::vector<std::string>, std::vector<float>, std::optional<Player>,
                    std::string>(),
           "moves"_a, "returns"_a, "forfeit_seat"_a = py::none(), "remark"_a = "")
      .def_readonly("moves", &Outcome::moves)
      .def_readonly("returns", &Outcome::returns)
      .def_readonly("forfeit_seat", &Outcome::forfeit_seat)
      .def_readonly("remark", &Outcome::remark);
  py::class_<Match>(module, "Match", py::release_gil_before_calling_cpp_dtor())
      .def(py::init<std::vector<std::shared_ptr<const Agent>>, std::vector<ScheduledGame>, int,
                    int>(),
           "agents"_a, "schedule"_a, "threads"_a, "games_per_thread"_a)
      .def("next", &Match::next, "timeout"_a, WithoutGil())
      .def("close", &Match::close, WithoutGil());
}

void bind_searches(py::module_& module) {
  module.def(
      "analyze",
      [](const SearchAgent& agent, const std::vector<Playthrough>& positions, uint64_t seed,
         const std::function<void()>& poll) { return analyze(agent, positions, seed, poll); },
      "agent"_a, "positions"_a, "seed"_a, "poll"_a.none(false), WithoutGil());
  py::class_<ParallelSearch>(module, "ParallelSearch", py::release_gil_before_calling_cpp_dtor())
      .def(py::init([](std::shared_ptr<Model> model, int threads, int leaves_per_thread,
                       size_t bytes, uint64_t seed) {
             const ParallelSearchParams params{threads, leaves_per_thread, bytes};
             return std::make_unique<ParallelSearch>(std::move(model), params, seed);
           }),
           "model"_a.none(false), "threads"_a, "leaves_per_thread"_a, "bytes"_a, "seed"_a)
      .def(
          "start",
          [](ParallelSearch& search, const Playthrough& line, int simulations, double seconds,
             const std::vector<std::string>& only) {
            search.start(line, {simulations, seconds}, only);
          },
          "state"_a, "simulations"_a, "seconds"_a, "only"_a, WithoutGil())
      .def("wait", &ParallelSearch::wait, "timeout"_a, WithoutGil())
      .def("stop", &ParallelSearch::stop)
      .def("result", &ParallelSearch::result, WithoutGil());
}

void bind_hidden_information(py::module_& module) {
  py::class_<Onlooker>(module, "Onlooker")
      .def(py::init<std::shared_ptr<const Game>, Player>(), "game"_a.none(false), "seat"_a)
      .def("names", &Onlooker::names, "state"_a);
  module.def("seat_position_json", &seat_position_json, "state"_a, "onlooker"_a, "seed"_a);
  module.def("board_seen_by", &board_seen_by, "state"_a, "seat"_a);
  module.def("drawn_to_fit", &drawn_to_fit, "state"_a, "seed"_a);
  py::class_<BestResponses>(module, "BestResponses")
      .def_readonly("returns", &BestResponses::returns)
      .def_readonly("best_returns", &BestResponses::best_returns)
      .def_readonly("information_sets", &BestResponses::information_sets);
  module.def(
      "find_best_responses",
      [](Model& model, int simulations, double seconds, float temperature, int seeds,
         size_t most_nodes) {
        return find_best_responses(model, {simulations, seconds}, temperature, seeds, most_nodes,
                                   check_signals);
      },
      "model"_a, "simulations"_a, "seconds"_a, "temperature"_a, "seeds"_a, "most_nodes"_a,
      WithoutGil());
}

}  // namespace

void bind_play(py::module_& module) {
  bind_search_results(module);
  bind_agents(module);
  bind_match(module);
  bind_searches(module);
  bind_hidden_information(module);
}

}  // namespace polygames::bindings
