#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "cpp/play/search_driver.h"
#include "cpp/play/thread_group.h"
#include "games/core/playthrough.h"

namespace polygames {

struct ParallelSearchParams {
  int threads = 1;
  int leaves_per_thread = 1;       // evaluated together
  size_t bytes = size_t{1} << 29;  // for the trees
};

// Searches one position at a time in the background, on several threads, and keeps its tree for as
// long as each position follows from the last. Any thread may call `stop`; the rest are for one at
// a time.
//
// With a network the threads share a PUCT tree, and evaluate outside its lock. A playout is too
// quick for that to pay, so in pure MCTS each thread grows a tree of its own.
class ParallelSearch {
 public:
  ParallelSearch(std::shared_ptr<Model> model, ParallelSearchParams params, uint64_t seed);

  // Ends any search that is under way. Throws UserError unless a player is to move. If moves are
  // given, it chooses among those `only`.
  void start(const Playthrough& line, Budget budget, const std::vector<std::string>& only = {});
  // True once the search is over. Throws what any of its threads threw.
  bool wait(std::chrono::duration<double> timeout);
  // Ends the search as soon as it has a move.
  void stop();
  // So far.
  SearchResult result();

 private:
  struct SharedTree {
    SharedTree(const Model& model, Algorithm algorithm)
        : search(
              std::make_shared<Search>(*model.game(), SearchParams{algorithm}, model.history())) {}

    std::shared_ptr<Search> search;
    // On a cache line of its own, or threads that wait for it would slow the one that has it.
    alignas(128) std::mutex mutex;
    std::condition_variable taken;
  };

  void follow(const Playthrough& line);
  void run_thread(SharedTree& tree, uint64_t seed);

  std::shared_ptr<Model> model_;
  ParallelSearchParams params_;
  Rng rng_;
  std::deque<SharedTree> trees_;
  size_t nodes_per_tree_;
  std::optional<Playthrough> line_;  // to the roots, while the trees are sound

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> abandoned_ = false;
  std::mutex running_mutex_;
  std::condition_variable ended_;
  int running_ = 0;
  std::optional<ThreadGroup> threads_;  // last, so that its threads end first
};

}  // namespace polygames
