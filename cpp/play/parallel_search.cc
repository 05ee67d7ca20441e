#include "cpp/play/parallel_search.h"

#include <algorithm>

namespace polygames {

void ParallelSearch::start(const Playthrough& line, Budget budget,
                           const std::vector<std::string>& only) {
  const auto called = std::chrono::steady_clock::now();
  budget.check();
  model_->require_game(line.game());
  line.require_player();
  Actions allowed;
  for (const std::string& move : only) allowed.push_back(line.state().parse_action(move));
  std::ranges::sort(allowed);
  allowed.erase(std::ranges::unique(allowed).begin(), allowed.end());

  threads_.reset();
  if (running_ > 0) line_.reset();  // a thread has failed, and may have left a virtual loss
  follow(line);
  if (budget.seconds > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - called;
    budget.seconds = std::max(budget.seconds - spent.count(), 1e-9);
  }
  budget.values_forced_moves = budget.ranks_moves = true;
  // A clock is better spent where there is a choice.
  constexpr double kForcedMoveShare = 0.1;
  if (line.legal_moves().size() == 1) budget.seconds *= kForcedMoveShare;
  team_->begin(budget, allowed);

  team_->stopping = team_->abandoned = false;
  running_ = team_->threads();
  threads_.emplace([this] {
    const std::scoped_lock lock(running_mutex_);
    team_->abandoned = true;
    ended_.notify_all();
  });
  for (int i = 0; i < team_->threads(); ++i) {
    threads_->start([this, i, seed = rng_.next()] {
      team_->run(i, seed);
      const std::scoped_lock lock(running_mutex_);
      --running_;
      ended_.notify_all();
    });
  }
}

void ParallelSearch::follow(const Playthrough& line) {
  const Actions& actions = line.actions();
  const bool goes_on =
      line_ && line_->start().hash() == line.start().hash() &&
      std::ranges::mismatch(line_->actions(), actions).in1 == line_->actions().end();
  const size_t known = goes_on ? line_->actions().size() : actions.size();
  line_.reset();
  if (!goes_on) team_->reset(line, rng_);
  for (size_t i = known; i < actions.size(); ++i) team_->apply(actions[i]);
  line_.emplace(line);
}

bool ParallelSearch::wait(std::chrono::duration<double> timeout) {
  {
    std::unique_lock lock(running_mutex_);
    if (!ended_.wait_for(lock, timeout, [&] { return running_ == 0 || team_->abandoned; }))
      return false;
  }
  if (threads_) {
    threads_->join();
    threads_->rethrow_failure();
  }
  return true;
}

}  // namespace polygames
