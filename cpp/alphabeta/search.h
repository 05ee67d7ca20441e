#pragma once

#include <chrono>

#include "cpp/alphabeta/negamax.h"
#include "games/core/playthrough.h"

namespace polygames::alphabeta {

// So that a budget in simulations takes about as long as it does in a tree search.
inline constexpr uint64_t kNodesPerSimulation = 64;

// The first depth may overrun a small budget.
inline uint64_t simulations_in(uint64_t nodes, const Budget& budget) {
  return std::min<uint64_t>((nodes + kNodesPerSimulation - 1) / kNodesPerSimulation,
                            budget.simulations);
}

// Iterative deepening, on one thread. Several that share a table search one position together.
class Search {
 public:
  struct Task {
    Budget budget;
    Actions only{};        // the moves to choose among, if not all
    Rng* noise = nullptr;  // for self-play: it then draws among moves that score about the same
    int first_depth = 1;
    int last_depth = kMostPlies / 2;
    std::function<bool()> is_abandoned{};  // asked now and then; it may throw
    std::function<void()> on_depth{};      // after each that it completes
  };

  Search(const TableModel& model, TranspositionTable& table, bool prunes = true)
      : negamax_(model, table, prunes) {}

  void reset(const Playthrough& line);
  void apply(Action action) { negamax_.apply(action); }
  const Position& root() const { return negamax_.root(); }
  void report_to(std::function<void(const InnerNode&)> visit) {
    negamax_.on_node = std::move(visit);
  }

  // A player must be to move. With no simulations it takes the network's word.
  void run(const Task& task);
  uint64_t nodes() const { return negamax_.nodes(); }
  int score() const { return moves_.front().score; }
  // So far. Its candidates are in the order of the legal moves.
  SearchResult result(bool with_lines) const;

 private:
  struct RootMove {
    Move move;
    Action action;
    // Exact if it is the best, or the last depth was ranked. Otherwise the lowest upper bound.
    int score = kBeyond;
    int bonus = 0;  // of noise, in that score
    uint64_t nodes = 0;
    Actions line{};
  };

  void deepen(const Task& task);
  int search_root(int depth, int alpha, int beta, bool ranks);
  double seconds_spent() const;
  bool ranks_at(int depth) const;
  Candidate candidate_of(const RootMove& own, bool with_line) const;

  Negamax negamax_;
  std::vector<RootMove> moves_;  // the best first
  std::chrono::steady_clock::time_point began_;
  int guess_ = 0;
  int depth_ = 0;
  Budget budget_;
};

}  // namespace polygames::alphabeta
