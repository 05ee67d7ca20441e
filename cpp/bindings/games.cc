#include <pybind11/functional.h>

#include "cpp/bindings/bindings.h"
#include "cpp/play/move_cells.h"
#include "cpp/search/value.h"
#include "games/core/conformance.h"
#include "games/core/errors.h"
#include "games/core/perft.h"
#include "games/core/playthrough.h"
#include "games/core/registry.h"
#include "games/core/survey.h"
#include "games/go/survival.h"

namespace polygames::bindings {
namespace {

void bind_board(py::module_& module) {
  py::class_<Board::Cell>(module, "Cell")
      .def_readonly("name", &Board::Cell::name)
      .def_readonly("x", &Board::Cell::x)
      .def_readonly("y", &Board::Cell::y)
      .def_readonly("owner", &Board::Cell::owner)
      .def_readonly("size", &Board::Cell::size)
      .def_readonly("piece", &Board::Cell::piece)
      .def_readonly("symbol", &Board::Cell::symbol);
  py::class_<Board::Line>(module, "Line")
      .def_readonly("x1", &Board::Line::x1)
      .def_readonly("y1", &Board::Line::y1)
      .def_readonly("x2", &Board::Line::x2)
      .def_readonly("y2", &Board::Line::y2)
      .def_readonly("owner", &Board::Line::owner);
  py::class_<Board>(module, "Board")
      .def_property_readonly("shape", &Board::shape_name)
      .def_readonly("cells", &Board::cells)
      .def_readonly("lines", &Board::lines)
      .def_readonly("segments", &Board::segments)
      .def_readonly("points", &Board::points)
      .def_readonly("svg", &Board::svg)
      .def_readonly("white_first", &Board::white_first)
      .def_readonly("checkered", &Board::checkered)
      .def_readonly("notes", &Board::notes);
}

void bind_game(py::module_& module) {
  const auto origin_field = [](auto field) {
    return [field](const Game& game) { return game.info().origin.*field; };
  };
  py::class_<Origin>(module, "Origin")
      .def(py::init<std::string, GameOptions, std::string, std::string>(), "family"_a, "options"_a,
           "file"_a = "", "digest"_a = "");
  py::class_<Survey>(module, "Survey")
      .def_readonly("decisions", &Survey::decisions)
      .def_readonly("choices", &Survey::choices)
      .def_readonly("spread", &Survey::spread)
      .def_readonly("has_chance", &Survey::has_chance);
  py::classh<Game>(module, "Game")
      .def_property_readonly("name", info_field<Game>(&GameInfo::name))
      .def_property_readonly("version", info_field<Game>(&GameInfo::version))
      .def_property_readonly("family", origin_field(&Origin::family))
      .def_property_readonly("file", origin_field(&Origin::file))
      .def_property_readonly("digest", origin_field(&Origin::digest))
      .def_property_readonly("costly_moves", info_field<Game>(&GameInfo::costly_moves))
      .def_property_readonly("in_python", info_field<Game>(&GameInfo::in_python))
      .def_property_readonly("hides_information", info_field<Game>(&GameInfo::hides_information))
      .def_property_readonly("secret_channels",
                             [](const Game& game) {
                               return game.secrets() ? game.secrets()->info().planes.channels() : 0;
                             })
      .def_property_readonly("players", info_field<Game>(&GameInfo::players))
      .def_property_readonly("seats", info_field<Game>(&GameInfo::seats))
      .def_property_readonly("teams", info_field<Game>(&GameInfo::teams))
      .def_property_readonly("easier",
                             [](const Game& game) {
                               return std::pair(game.info().easier.name,
                                                game.info().easier.options);
                             })
      .def_property_readonly("max_actions", info_field<Game>(&GameInfo::max_actions))
      .def_property_readonly("max_plies", info_field<Game>(&GameInfo::max_plies))
      .def_property_readonly("options", origin_field(&Origin::options))
      .def_property_readonly("is_two_player_zero_sum",
                             [](const Game& game) { return game.info().is_two_player_zero_sum(); })
      .def_property_readonly("encoders", &Game::encoders)
      .def_property_readonly("value_outputs",
                             [](const Game& game) { return value_outputs(game.info()); })
      .def("survey", &survey, "seconds"_a, WithoutGil())
      .def(
          "find_breach",
          [](const Game& game, int games, uint64_t seed, const std::function<void()>& poll) {
            return find_breach(game, games, seed, poll ? poll : check_signals);
          },
          "games"_a, "seed"_a, "poll"_a = nullptr, WithoutGil());
  py::class_<Family>(module, "Family")
      .def_readonly("name", &Family::name)
      .def_readonly("forms", &Family::forms)
      .def_readonly("rules", &Family::rules)
      .def_readonly("examples", &Family::examples)
      .def_readonly("contract", &Family::contract)
      .def("make", &make_own_game, "origin"_a);
  module.attr("CONTRACT_VERSION") = kContractVersion;
  module.def("collect_families", &collect_families, "load_library"_a.none(false));
  module.def("families", &families);
  module.def("load_game", &load_game, "name"_a, "options"_a = GameOptions{});
}

std::vector<double> probabilities(const Playthrough& line) {
  Actions outcomes;
  if (line.state().player() == kChance) line.state().legal_actions(outcomes);
  std::vector<double> result;
  for (const Action outcome : outcomes)
    result.push_back(line.state().probability(outcome, outcomes));
  return result;
}

std::string random_move(const Playthrough& line, uint64_t seed) {
  if (line.state().is_over()) throw UserError("the game is over");
  Rng rng(seed);
  Actions scratch;
  return line.state().action_name(random_action(line.state(), rng, scratch));
}

const Encoder& encoder_for(const Playthrough& line, const Encoder* wanted) {
  if (wanted == nullptr) return *line.game().encoders().front();
  line.game().require_own(*wanted);
  return *wanted;
}

py::array_t<float> planes(const Playthrough& line, const Encoder* wanted) {
  const Encoder& encoder = encoder_for(line, wanted);
  const PlaneShape& shape = encoder.info().planes;
  Planes planes(shape);
  encoder.encode(line.position(encoder.info().history), std::max(line.state().player(), 0), planes);
  py::array_t<float> array({shape.height, shape.width, shape.channels()});
  planes.expand(array.mutable_data());
  return array;
}

std::vector<Logit> logits(const Playthrough& line, const Encoder* wanted) {
  Actions actions;
  std::vector<Logit> found;
  if (line.state().player() < 0) return found;
  line.state().legal_actions(actions);
  encoder_for(line, wanted).find_logits(line.state(), actions, found);
  return found;
}

void bind_state(py::module_& module) {
  module.attr("CHANCE") = kChance;
  module.attr("NOBODY") = kNobody;
  py::class_<Playthrough>(module, "State")
      .def(py::init<std::shared_ptr<const Game>, std::string_view>(), "game"_a.none(false),
           "text"_a = "")
      .def("copy", [](const Playthrough& line) { return line; })
      .def("legal_moves", &Playthrough::legal_moves)
      .def("probabilities", &probabilities)
      .def("random_move", &random_move, "seed"_a)
      .def("play", &Playthrough::play, "move"_a)
      .def("moves", &Playthrough::moves)
      .def("sealed_moves", &Playthrough::sealed_moves, "seed"_a)
      .def_property_readonly("start", &Playthrough::start_text)
      .def("planes", &planes, "encoder"_a = nullptr)
      .def("logits", &logits, "encoder"_a = nullptr)
      .def("board", [](const Playthrough& line) { return line.state().board(); })
      .def("cells_of_moves", [](const Playthrough& line) { return cells_of_moves(line.state()); })
      .def("last_cells", &last_cells)
      .def_property_readonly("player",
                             [](const Playthrough& line) { return line.state().player(); })
      .def_property_readonly("is_cut_off",
                             [](const Playthrough& line) { return line.state().is_cut_off(); })
      .def_property_readonly("hash", [](const Playthrough& line) { return line.state().hash(); })
      .def_property_readonly("returns",
                             [](const Playthrough& line) {
                               const Returns all = line.state().returns();
                               return std::vector(all.begin(),
                                                  all.begin() + line.game().info().players);
                             })
      .def(
          "perft",
          [](const Playthrough& line, int depth) {
            const std::unique_ptr<State> start = line.state().clone();
            const py::gil_scoped_release released;
            const PathCount count = perft(*start, depth, check_signals);
            return std::pair(count.paths, count.ended_early);
          },
          "depth"_a);
}

}  // namespace

void bind_games(py::module_& module) {
  bind_board(module);
  bind_game(module);
  bind_state(module);
  module.def("go_survival", &go::survival, "size"_a, "position"_a, "playouts"_a, WithoutGil());
}

}  // namespace polygames::bindings
