#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>

#include "cpp/play/search_team.h"
#include "cpp/play/thread_group.h"

namespace polygames {

// Searches one position at a time in the background, on several threads, and keeps what it knows
// for as long as each position follows from the last. Any thread may call `stop`; the rest are for
// one at a time.
class ParallelSearch {
 public:
  ParallelSearch(std::shared_ptr<Model> model, ParallelSearchParams params, uint64_t seed)
      : model_(std::move(model)), team_(SearchTeam::make(*model_, params)), rng_(seed) {}

  // Ends any search that is under way. Throws UserError unless a player is to move. If moves are
  // given, it chooses among those `only`.
  void start(const Playthrough& line, Budget budget, const std::vector<std::string>& only = {});
  // True once the search is over. Throws what any of its threads threw.
  bool wait(std::chrono::duration<double> timeout);
  // Ends the search as soon as it has a move.
  void stop() { team_->stopping = true; }
  // So far.
  SearchResult result() { return team_->result(); }

 private:
  void follow(const Playthrough& line);

  std::shared_ptr<Model> model_;
  std::unique_ptr<SearchTeam> team_;
  Rng rng_;
  std::optional<Playthrough> line_;  // to the team's root, while what it knows is sound

  std::mutex running_mutex_;
  std::condition_variable ended_;
  int running_ = 0;
  std::optional<ThreadGroup> threads_;  // last, so that its threads end first
};

}  // namespace polygames
