#include "cpp/play/parallel_search.h"

#include <algorithm>

#include "cpp/play/results.h"

namespace polygames {
namespace {

// The lock is held for microseconds, which is less than it takes to sleep and be woken.
void lock_soon(std::unique_lock<std::mutex>& lock) {
  constexpr int kTries = 4000;
  for (int i = 0; i < kTries; ++i) {
    if (lock.try_lock()) return;
  }
  lock.lock();
}

}  // namespace

ParallelSearch::ParallelSearch(std::shared_ptr<Model> model, ParallelSearchParams params,
                               uint64_t seed)
    : model_(std::move(model)), params_(params), rng_(seed) {
  params_.threads = std::clamp(params.threads, 1, Search::kMostVirtualLosses);
  const bool pure = model_->encoder() == nullptr;
  params_.leaves_per_thread =
      pure ? 1
           : std::clamp(params.leaves_per_thread, 1, Search::kMostVirtualLosses / params_.threads);
  for (int i = 0; i < (pure ? params_.threads : 1); ++i) {
    trees_.emplace_back(*model_, pure ? Algorithm::kUct : Algorithm::kPuct);
  }
  // A tree is copied as its root moves on, and its last descent may add a few nodes' children.
  const size_t room = std::min(params.bytes / (2 * sizeof(Node) * trees_.size()), size_t{1} << 31);
  const size_t slack = 4 * (model_->game()->info().max_actions + size_t{Tree::kDrawnOutcomes});
  nodes_per_tree_ = room - std::min(slack, room / 2);
  for (SharedTree& tree : trees_) tree.search->reserve(room);
}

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
  budget.nodes = nodes_per_tree_;
  budget.values_forced_moves = true;
  // A clock is better spent where there is a choice.
  constexpr double kForcedMoveShare = 0.1;
  if (line.legal_moves().size() == 1) budget.seconds *= kForcedMoveShare;
  const int count = std::ssize(trees_);
  for (int i = 0; i < count; ++i) {
    Budget share = budget;
    share.simulations = std::max(budget.simulations / count + (i < budget.simulations % count),
                                 std::min(budget.simulations, 1));
    trees_[i].search->begin(share, allowed);
  }

  stopping_ = abandoned_ = false;
  running_ = params_.threads;
  threads_.emplace([this] {
    const std::scoped_lock lock(running_mutex_);
    abandoned_ = true;
    ended_.notify_all();
  });
  for (int i = 0; i < params_.threads; ++i) {
    threads_->start([this, &tree = trees_[i % count], seed = rng_.next()] {
      run_thread(tree, seed);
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
  for (SharedTree& tree : trees_) {
    if (!goes_on) tree.search->reset(line.position(model_->history()), rng_.next());
    for (size_t i = known; i < actions.size(); ++i) tree.search->apply(actions[i]);
  }
  line_.emplace(line);
}

void ParallelSearch::run_thread(SharedTree& tree, uint64_t seed) {
  SearchDriver driver(*model_, tree.search, params_.leaves_per_thread, seed);
  Batcher batcher;
  for (bool searching = true; searching && !abandoned_;) {
    std::unique_lock lock(tree.mutex, std::defer_lock);
    lock_soon(lock);
    if (stopping_) tree.search->stop();
    searching = driver.advance(batcher);
    if (driver.take_counts().queries > 0) tree.taken.notify_all();
    if (driver.is_blocked()) tree.taken.wait_for(lock, std::chrono::milliseconds(10));
    lock.unlock();
    batcher.evaluate();
  }
}

bool ParallelSearch::wait(std::chrono::duration<double> timeout) {
  {
    std::unique_lock lock(running_mutex_);
    if (!ended_.wait_for(lock, timeout, [&] { return running_ == 0 || abandoned_; })) return false;
  }
  if (threads_) {
    threads_->join();
    threads_->rethrow_failure();
  }
  return true;
}

void ParallelSearch::stop() { stopping_ = true; }

SearchResult ParallelSearch::result() {
  std::vector<SearchResult> parts;
  for (SharedTree& tree : trees_) {
    std::unique_lock lock(tree.mutex, std::defer_lock);
    lock_soon(lock);
    parts.push_back(with_variations(*tree.search));
  }
  return merged(std::move(parts));
}

}  // namespace polygames
