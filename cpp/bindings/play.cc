#include <pybind11/chrono.h>
#include <pybind11/functional.h>

#include "cpp/bindings/bindings.h"
#include "cpp/play/analysis.h"
#include "cpp/play/thinker.h"
#include "cpp/selfplay/match.h"

namespace polygames::bindings {
namespace {

// A search's result, with its moves by name and its value for the mover.
struct Verdict {
  std::vector<std::string> moves;
  std::vector<float> policy;
  int choice;
  float value;
  int simulations;
  Findings findings;
};

std::vector<Verdict> analyze_by_name(const Contestant& contestant,
                                     const std::vector<Playthrough>& positions, uint64_t seed,
                                     const std::function<void()>& poll) {
  std::vector<Verdict> verdicts;
  for (const Analysis& result : analyze(contestant, positions, seed, poll)) {
    const State& state = positions[verdicts.size()].state();
    std::vector<std::string> moves;
    moves.reserve(result.actions.size());
    for (const Action action : result.actions) moves.push_back(state.action_name(action));
    verdicts.push_back({moves, result.policy, result.choice, result.value.returns[state.player()],
                        result.simulations, result.findings});
  }
  return verdicts;
}

void bind_thinker(py::module_& module) {
  py::class_<Candidate>(module, "Candidate")
      .def_property_readonly("move", [](const Candidate& own) { return own.line.front(); })
      .def_readonly("line", &Candidate::line)
      .def_readonly("visits", &Candidate::visits)
      .def_readonly("share", &Candidate::share)
      .def_readonly("prior", &Candidate::prior)
      .def_readonly("value", &Candidate::value)
      .def_readonly("proven", &Candidate::proven)
      .def_readonly("proof_plies", &Candidate::proof_plies);
  py::class_<Findings>(module, "Findings")
      .def_readonly("candidates", &Findings::candidates)
      .def_property_readonly("returns", [](const Findings& own) { return own.value.returns; })
      .def_readonly("simulations", &Findings::simulations);
  py::class_<Thinker>(module, "Thinker", py::release_gil_before_calling_cpp_dtor())
      .def(py::init([](std::shared_ptr<Model> model, int threads, int leaves_per_thread,
                       size_t bytes, uint64_t seed) {
             const ThinkerParams params{threads, leaves_per_thread, bytes};
             return std::make_unique<Thinker>(std::move(model), params, seed);
           }),
           "model"_a.none(false), "threads"_a, "leaves_per_thread"_a, "bytes"_a, "seed"_a)
      .def(
          "start",
          [](Thinker& thinker, const Playthrough& line, int simulations, double seconds,
             const std::vector<std::string>& only) {
            thinker.start(line, {simulations, seconds}, only);
          },
          "state"_a, "simulations"_a, "seconds"_a, "only"_a, WithoutGil())
      .def("wait", &Thinker::wait, "timeout"_a, WithoutGil())
      .def("stop", &Thinker::stop)
      .def("findings", &Thinker::findings, WithoutGil());
}

}  // namespace

void bind_play(py::module_& module) {
  bind_thinker(module);
  py::native_enum<Algorithm>(module, "Algorithm", "enum.Enum")
      .value("gumbel", Algorithm::kGumbel)
      .value("puct", Algorithm::kPuct)
      .value("uct", Algorithm::kUct)
      .finalize();
  py::class_<Contestant>(module, "Contestant")
      .def(py::init([](std::shared_ptr<Model> model, Algorithm algorithm, int simulations,
                       double seconds) {
             return Contestant{std::move(model), {algorithm}, {simulations, seconds}};
           }),
           "model"_a.none(false), "algorithm"_a, "simulations"_a, "seconds"_a = 0.0);

  py::class_<Verdict>(module, "Verdict")
      .def_readonly("moves", &Verdict::moves)
      .def_readonly("policy", &Verdict::policy)
      .def_readonly("choice", &Verdict::choice)
      .def_readonly("value", &Verdict::value)
      .def_readonly("simulations", &Verdict::simulations)
      .def_readonly("findings", &Verdict::findings);
  module.def("analyze", &analyze_by_name, "contestant"_a, "positions"_a, "seed"_a,
             "poll"_a.none(false), WithoutGil());

  py::class_<Fixture>(module, "Fixture")
      .def(py::init<Playthrough, std::vector<Contestant>, uint64_t>(), "opening"_a, "seats"_a,
           "seed"_a);
  py::class_<Match>(module, "Match", py::release_gil_before_calling_cpp_dtor())
      .def(py::init<std::vector<Fixture>, int, int>(), "fixtures"_a, "threads"_a,
           "games_per_thread"_a)
      .def(
          "next",
          [](Match& match, Seconds timeout) -> std::optional<std::pair<size_t, Playthrough>> {
            const auto finished = match.next(timeout);
            if (!finished) return std::nullopt;
            return std::pair(finished->fixture, finished->game);
          },
          "timeout"_a, WithoutGil())
      .def("close", &Match::close, WithoutGil());
}

}  // namespace polygames::bindings
