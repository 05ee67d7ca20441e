#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "cpp/play/agent.h"
#include "cpp/play/game_loop.h"
#include "cpp/play/thread_group.h"

namespace polygames {

// With simulations for budgets, the same one always gives the same moves.
struct ScheduledGame {
  Playthrough opening;
  std::vector<size_t> seats;  // the agent in each, as an index
  uint64_t seed = 0;          // for chance, and for the players' own randomness
};

// Plays a schedule in order on several threads, each with several games whose queries share
// batches.
class Match {
 public:
  Match(std::vector<std::shared_ptr<const Agent>> agents, std::vector<ScheduledGame> schedule,
        int threads, int games_per_thread);

  using Finished = std::pair<size_t, Outcome>;  // by its index in the schedule
  // The next game to end, if one does in time. Throws what a player threw.
  std::optional<Finished> next(std::chrono::duration<double> timeout);

  // Abandons the games that are left.
  void close() { threads_.join(); }

 private:
  class ActiveGame;

  void play(size_t games_at_once);
  void stop();

  std::vector<std::shared_ptr<const Agent>> agents_;
  std::vector<ScheduledGame> schedule_;
  std::atomic<size_t> next_game_ = 0;
  std::atomic<bool> stopped_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Finished> finished_;
  ThreadGroup threads_;  // last, so that the threads end before anything that they use
};

}  // namespace polygames
