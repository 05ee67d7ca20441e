#include "cpp/play/move_cells.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace polygames {
namespace {

constexpr size_t kMostMovesTried = 64;

using CellsByName = std::map<std::string, Board::Cell>;
using Cells = std::vector<Board::Cell>;

std::pair<float, float> place_of(const Board::Cell& cell) { return {cell.x, cell.y}; }

CellsByName by_name(const Board& board) {
  CellsByName cells;
  for (const Board::Cell& cell : board.cells) cells[cell.name] = cell;
  return cells;
}

// From left to right, and the longest name first.
CellNames named_in(const std::string& move, const CellsByName& cells) {
  CellNames found;
  for (size_t start = 0; start < move.size();) {
    size_t length = move.size() - start;
    while (length > 0 && !cells.contains(move.substr(start, length))) --length;
    if (length > 0) found.push_back(move.substr(start, length));
    start += std::max<size_t>(length, 1);
  }
  return found;
}

CellNames changed_by(Action action, const State& state, const CellsByName& before) {
  const std::unique_ptr<State> after = state.clone();
  after->apply(action);
  CellNames changed;
  for (const Board::Cell& cell : after->board().cells) {
    const auto old = before.find(cell.name);
    if (old == before.end() || old->second.owner != cell.owner || old->second.piece != cell.piece) {
      changed.push_back(cell.name);
    }
  }
  return changed.size() == 1 ? changed : CellNames{};
}

Cells longest_line_through(const Board::Cell& last, const Cells& stones) {
  Cells longest;
  for (const auto& [dx, dy] : {std::pair{1.f, 0.f}, {0.f, 1.f}, {1.f, 1.f}, {1.f, -1.f}}) {
    Cells line{last};
    for (const float sign : {1.f, -1.f}) {
      for (int distance = 1;; ++distance) {
        const float reach = sign * static_cast<float>(distance);
        const std::pair place(last.x + reach * dx, last.y + reach * dy);
        const auto next = std::ranges::find(stones, place, place_of);
        if (next == stones.end()) break;
        line.push_back(*next);
      }
    }
    if (line.size() > longest.size()) longest = line;
  }
  return longest;
}

Cells chain_of(const Board::Cell& last, Cells others) {
  constexpr float kFarthestNeighbour = 1.2f;  // a row down and half a cell across is 1.12
  Cells chain{last};
  std::erase_if(others, [&](const Board::Cell& stone) { return stone.name == last.name; });
  for (size_t i = 0; i < chain.size(); ++i) {
    const auto joined = std::ranges::partition(others, [&](const Board::Cell& stone) {
      return std::hypot(stone.x - chain[i].x, stone.y - chain[i].y) > kFarthestNeighbour;
    });
    chain.insert(chain.end(), joined.begin(), joined.end());
    others.erase(joined.begin(), joined.end());
  }
  return chain;
}

}  // namespace

std::vector<CellNames> cells_named_by_moves(const State& state, const Board& board) {
  Actions actions;
  state.legal_actions(actions);
  const CellsByName cells = by_name(board);
  std::vector<CellNames> found;
  for (const Action action : actions) found.push_back(named_in(state.action_name(action), cells));
  return found;
}

std::vector<CellNames> cells_of_moves(const State& state) {
  Actions actions;
  state.legal_actions(actions);
  const Board board = state.board();
  const CellsByName cells = by_name(board);
  std::vector<CellNames> found = cells_named_by_moves(state, board);
  const bool none_named = std::ranges::all_of(found, &CellNames::empty);
  if (none_named && !cells.empty() && actions.size() <= kMostMovesTried) {
    for (size_t i = 0; i < actions.size(); ++i) found[i] = changed_by(actions[i], state, cells);
  }
  return found;
}

CellNames last_cells(const Playthrough& line) {
  const std::unique_ptr<State> state = line.start().clone();
  const std::unique_ptr<State> before = state->clone();
  const Action* last = nullptr;
  for (const Action& action : line.actions()) {
    if (state->player() >= 0) {
      before->assign(*state);
      last = &action;
    }
    state->apply(action);
  }
  if (last == nullptr) return {};
  Actions legal;
  before->legal_actions(legal);
  CellNames names = cells_of_moves(*before).at(std::ranges::find(legal, *last) - legal.begin());
  // Names may go with the turn, as where each player numbers their own pits from 1.
  const Cells then = before->board().cells;
  const Cells now = line.state().board().cells;
  for (std::string& name : names) {
    const auto place = place_of(*std::ranges::find(then, name, &Board::Cell::name));
    if (const auto same = std::ranges::find(now, place, place_of); same != now.end())
      name = same->name;
  }
  return names;
}

CellNames winning_cells(const Playthrough& line) {
  if (line.state().returns() == Returns{}) return {};
  const Board board = line.state().board();
  const CellNames last_names = last_cells(line);
  if (board.won_by == Board::Goal::kOther || last_names.size() != 1) return {};
  const Board::Cell last = *std::ranges::find(board.cells, last_names[0], &Board::Cell::name);
  Cells own = board.cells;
  std::erase_if(own, [&](const Board::Cell& cell) { return cell.owner != last.owner; });
  const bool straight = board.won_by == Board::Goal::kLine;
  CellNames names;
  for (const auto& cell : straight ? longest_line_through(last, own) : chain_of(last, own)) {
    names.push_back(cell.name);
  }
  return names;
}

}  // namespace polygames
