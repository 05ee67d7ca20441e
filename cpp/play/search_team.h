#pragma once

#include <atomic>

#include "cpp/play/search_driver.h"
#include "games/core/playthrough.h"

namespace polygames {

struct ParallelSearchParams {
  int threads = 1;
  int leaves_per_thread = 1;       // evaluated together
  size_t bytes = size_t{1} << 29;  // for the trees, or the transposition table
};

// What the threads of a ParallelSearch share, and what each of them does.
//
// With a network they share a PUCT tree, and evaluate outside its lock. A playout is too quick for
// that to pay, so in pure MCTS each grows a tree of its own. With a table network each runs
// alpha-beta, and they share only its transposition table.
class SearchTeam {
 public:
  // The model must outlive it.
  static std::unique_ptr<SearchTeam> make(Model& model, ParallelSearchParams params);
  virtual ~SearchTeam() = default;

  virtual int threads() const = 0;

  // These three are called while no thread runs.
  virtual void reset(const Playthrough& line, Rng& rng) = 0;
  virtual void apply(Action action) = 0;
  virtual void begin(Budget budget, const Actions& only) = 0;

  // One thread's part in a search.
  virtual void run(int thread, uint64_t seed) = 0;
  // So far, from any thread.
  virtual SearchResult result() = 0;

  std::atomic<bool> stopping = false;   // as soon as there is a move
  std::atomic<bool> abandoned = false;  // at once
};

}  // namespace polygames
