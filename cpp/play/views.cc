#include "cpp/play/views.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <span>

#include "cpp/play/move_cells.h"
#include "cpp/play/results.h"
#include "games/core/sealed_move.h"
#include "games/core/text.h"

namespace polygames {
namespace {

using Json = std::string;

constexpr size_t kCandidatesWithLines = 5;
constexpr size_t kMostPromotions = 8;

Json text(const std::string& words) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  Json json = "\"";
  for (const char letter : words) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_plain = code >= ' ' && letter != '"' && letter != '\\';
    json += is_plain ? Json{letter} : Json("\\u00") + kDigits[code / 16] + kDigits[code % 16];
  }
  return json + '"';
}

Json real(float value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

Json flag(bool value) { return value ? "true" : "false"; }
Json seat(Player player) { return player >= 0 ? std::to_string(player) : "null"; }

template <class Items, class Write>
Json list(const Items& items, Write write) {
  std::vector<Json> parts;
  parts.reserve(std::size(items));
  for (const auto& item : items) parts.push_back(write(item));
  return '[' + join(parts, ",") + ']';
}

Json object(std::initializer_list<std::pair<const char*, Json>> fields) {
  Json json =
      list(fields, [](const auto& field) { return text(field.first) + ':' + field.second; });
  json.front() = '{';
  json.back() = '}';
  return json;
}

Json returns_json(const Game& game, const Returns& returns) {
  return list(std::span(returns).first(game.info().players), real);
}

Json cell_json(const Board::Cell& cell) {
  return object({{"name", text(cell.name)},
                 {"x", real(cell.x)},
                 {"y", real(cell.y)},
                 {"size", real(cell.size)},
                 {"owner", std::to_string(cell.owner)},
                 {"piece", text(cell.piece)},
                 {"symbol", text(cell.symbol)},
                 {"covered", flag(cell.covered)}});
}

Json line_json(const Board::Line& line) {
  return object({{"x1", real(line.x1)},
                 {"y1", real(line.y1)},
                 {"x2", real(line.x2)},
                 {"y2", real(line.y2)},
                 {"owner", std::to_string(line.owner)}});
}

Json board_json(const Board& board) {
  return object({{"shape", text(board.shape_name())},
                 {"notes", list(board.notes, text)},
                 {"score", text(board.score)},
                 {"points", list(board.points, real)},
                 {"checkered", flag(board.checkered)},
                 {"cells", list(board.cells, cell_json)},
                 {"lines", list(board.lines, line_json)},
                 {"segments", list(board.segments, line_json)},
                 {"svg", text(board.svg)}});
}

std::string piece_after(Action action, const State& state, const std::string& cell_name) {
  const std::unique_ptr<State> after = state.clone();
  after->apply(action);
  for (const Board::Cell& cell : after->board().cells) {
    if (cell.name == cell_name) return cell.symbol.empty() ? cell.piece : cell.symbol;
  }
  return "";
}

// Where a few moves have the same cells, as promotions do, each says what its piece `becomes`.
Json legal_json(const State& state, const std::vector<CellNames>& cells, bool may_try) {
  Actions actions;
  state.legal_actions(actions);
  std::map<CellNames, size_t> counts;
  for (const CellNames& own : cells) ++counts[own];
  auto next = cells.begin();
  return list(actions, [&](Action action) {
    const CellNames& own = *next++;
    const bool is_one_of_few =
        may_try && !own.empty() && counts[own] > 1 && counts[own] <= kMostPromotions;
    return object({{"name", text(state.action_name(action))},
                   {"cells", list(own, text)},
                   {"becomes", text(is_one_of_few ? piece_after(action, state, own.back()) : "")}});
  });
}

// Empty if the game goes on, or only its rules could tell.
Json ending_json(const State& state, const Board& board, size_t winning_cells) {
  if (!state.is_over()) return text("");
  if (state.is_cut_off()) return text("at the limit of " + std::to_string(state.ply()) + " moves");
  if (winning_cells > 0) {
    return text(board.won_by == Board::Goal::kChain ? "with the marked chain"
                                                    : "with the marked line");
  }
  if (!board.ending.empty() || board.points.empty()) return text(board.ending);
  std::string points;
  for (const double own : board.points) points += (points.empty() ? "" : " to ") + real(own);
  return text("on points: " + points);
}

}  // namespace

std::string position_json(const Playthrough& line, uint64_t seed) {
  const State& state = line.state();
  const Board board = state.board();
  const CellNames winning = winning_cells(line);
  Json roll = "null";
  if (state.player() == kChance) {
    Rng rng(seed);
    Actions scratch;
    roll = text(state.action_name(random_action(state, rng, scratch)));
  }
  return object(
      {{"mover", seat(state.player())},
       {"roll", roll},
       {"returns", state.is_over() ? returns_json(line.game(), state.returns()) : "null"},
       {"legal", state.player() < 0 ? "[]" : legal_json(state, cells_of_moves(state), true)},
       {"last", list(last_cells(line), text)},
       {"winning", list(winning, text)},
       {"ending", ending_json(state, board, winning.size())},
       {"board", board_json(board)}});
}

std::string seat_position_json(const Playthrough& line, Onlooker& onlooker, uint64_t seed) {
  const State& state = line.state();
  const Json known = list(onlooker.names(line), text);
  const Board board = board_seen_by(line, onlooker.seat());
  Rng rng(seed);
  const bool moves = state.player() == onlooker.seat();
  return object(
      {{"mover", seat(state.player())},
       {"roll", state.player() == kChance ? text(sealed_outcome(rng)) : "null"},
       {"returns", state.is_over() ? returns_json(line.game(), state.returns()) : "null"},
       {"legal", moves ? legal_json(state, cells_named_by_moves(state, board), false) : "[]"},
       {"last", "[]"},
       {"winning", "[]"},
       {"ending", ending_json(state, board, 0)},
       {"board", board_json(board)},
       {"known", known}});
}

std::string moves_json(const Playthrough& line, uint64_t seed) {
  const std::unique_ptr<State> state = line.start().clone();
  const bool is_secret = line.game().info().hides_information;
  const std::vector<std::string> names = is_secret ? line.sealed_moves(seed) : line.moves();
  auto name = names.begin();
  return list(line.actions(), [&](Action action) {
    Json move = object({{"name", text(*name++)}, {"seat", seat(state->player())}});
    state->apply(action);
    return move;
  });
}

std::string search_json(const Game& game, const SearchResult& result) {
  size_t rank = 0;
  const auto candidate_json = [&](const Candidate& own) {
    return object({{"move", text(own.line.front())},
                   {"policy", real(own.policy)},
                   {"prior", real(own.prior)},
                   {"visits", std::to_string(own.visits)},
                   {"value", real(own.value)},
                   {"proven", flag(own.proven)},
                   {"proof_plies", std::to_string(own.proof_plies)},
                   {"line", rank++ < kCandidatesWithLines ? list(own.line, text) : "[]"}});
  };
  return object({{"simulations", std::to_string(result.simulations)},
                 {"mover", seat(result.mover)},
                 {"returns", returns_json(game, result.value.returns)},
                 {"candidates", list(ranked(result), candidate_json)}});
}

}  // namespace polygames
