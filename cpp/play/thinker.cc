#include "cpp/play/thinker.h"

#include <algorithm>
#include <array>

#include "cpp/selfplay/contestant.h"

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

Thinker::Thinker(std::shared_ptr<Model> model, ThinkerParams params, uint64_t seed)
    : model_(std::move(model)), params_(params), rng_(seed) {
  params_.threads = std::clamp(params.threads, 1, Search::kMostHeld);
  const bool pure = model_->encoder() == nullptr;
  params_.leaves_per_thread =
      pure ? 1 : std::clamp(params.leaves_per_thread, 1, Search::kMostHeld / params_.threads);
  for (int i = 0; i < (pure ? params_.threads : 1); ++i) {
    trees_.emplace_back(*model_, pure ? Algorithm::kUct : Algorithm::kPuct);
  }
  // A tree is copied as its root moves on, and its last descent may add a few nodes' children.
  const size_t room = std::min(params.bytes / (2 * sizeof(Node) * trees_.size()), size_t{1} << 31);
  const size_t slack = 4 * (model_->game()->info().max_actions + size_t{Tree::kDrawnOutcomes});
  nodes_per_tree_ = room - std::min(slack, room / 2);
  for (SharedTree& tree : trees_) tree.search.reserve(room);
}

void Thinker::start(const Playthrough& line, Budget budget, const std::vector<std::string>& only) {
  const auto called = std::chrono::steady_clock::now();
  Contestant{model_, {}, budget}.check(line.game());
  line.require_player();
  Actions allowed;
  for (const std::string& move : only) allowed.push_back(line.state().parse_action(move));
  std::ranges::sort(allowed);
  allowed.erase(std::ranges::unique(allowed).begin(), allowed.end());

  workers_.reset();
  if (running_ > 0) line_.reset();  // a thread has failed, and may have left a leaf held
  follow(line);
  if (budget.seconds > 0) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - called;
    budget.seconds = std::max(budget.seconds - spent.count(), 1e-9);
  }
  budget.nodes = nodes_per_tree_;
  const int count = std::ssize(trees_);
  for (int i = 0; i < count; ++i) {
    Budget share = budget;
    share.simulations = std::max(budget.simulations / count + (i < budget.simulations % count),
                                 std::min(budget.simulations, 1));
    trees_[i].search.begin(share, allowed);
  }

  stopping_ = abandoned_ = false;
  running_ = params_.threads;
  workers_.emplace([this] {
    const std::scoped_lock lock(running_mutex_);
    abandoned_ = true;
    ended_.notify_all();
  });
  for (int i = 0; i < params_.threads; ++i) {
    workers_->start([this, &tree = trees_[i % count], seed = rng_.next()] {
      think(tree, seed);
      const std::scoped_lock lock(running_mutex_);
      --running_;
      ended_.notify_all();
    });
  }
}

void Thinker::follow(const Playthrough& line) {
  const Actions& actions = line.actions();
  const bool goes_on =
      line_ && line_->start().hash() == line.start().hash() &&
      std::ranges::mismatch(line_->actions(), actions).in1 == line_->actions().end();
  const size_t known = goes_on ? line_->actions().size() : actions.size();
  line_.reset();
  for (SharedTree& tree : trees_) {
    if (!goes_on) tree.search.reset(line.position(model_->history()), rng_.next());
    for (size_t i = known; i < actions.size(); ++i) tree.search.apply(actions[i]);
  }
  line_.emplace(line);
}

void Thinker::think(SharedTree& tree, uint64_t seed) {
  const std::unique_ptr<Evaluator> evaluator = model_->new_evaluator();
  std::deque<Query> queries;
  for (int i = 0; i < params_.leaves_per_thread; ++i) {
    Query& query = queries.emplace_back(model_->game()->start(), model_->history());
    query.rng = Rng(seed + i);
    if (model_->encoder()) query.input.planes = Planes(model_->encoder()->info().planes);
  }

  std::vector<Query*> batch;
  for (auto step = Search::Step::kKnown; step != Search::Step::kFinished || !batch.empty();) {
    std::unique_lock lock(tree.mutex, std::defer_lock);
    lock_soon(lock);
    for (const Query* query : batch) {
      tree.search.release(*query);
      tree.search.take(*query);
    }
    if (!batch.empty()) tree.taken.notify_all();
    batch.clear();
    if (abandoned_) return;
    if (stopping_) tree.search.stop();
    while (batch.size() < queries.size()) {
      Query& query = queries[batch.size()];
      if (step = tree.search.step(query); step != Search::Step::kLeaf) break;
      tree.search.hold(query);
      batch.push_back(&query);
    }
    if (batch.empty() && step == Search::Step::kBlocked) {
      tree.taken.wait_for(lock, std::chrono::milliseconds(10));
    }
    lock.unlock();
    if (!batch.empty()) evaluate(*evaluator, batch);
  }
}

void Thinker::evaluate(Evaluator& evaluator, std::span<Query* const> batch) const {
  std::array<Player, Search::kMostHeld> movers;  // an evaluator may use up the positions
  for (size_t i = 0; i < batch.size(); ++i) {
    Query& query = *batch[i];
    movers[i] = query.position.state().player();
    if (model_->encoder()) query.input.encode(*model_->encoder(), query.position, query.actions);
  }
  evaluator.evaluate(batch);
  for (size_t i = 0; i < batch.size(); ++i) {
    batch[i]->value = batch[i]->value.by_seat(movers[i], model_->game()->info().players);
  }
}

bool Thinker::wait(std::chrono::duration<double> timeout) {
  {
    std::unique_lock lock(running_mutex_);
    if (!ended_.wait_for(lock, timeout, [&] { return running_ == 0 || abandoned_; })) return false;
  }
  if (workers_) {
    workers_->join();
    workers_->rethrow_failure();
  }
  return true;
}

void Thinker::stop() { stopping_ = true; }

Findings Thinker::findings() {
  std::vector<Findings> parts;
  for (SharedTree& tree : trees_) {
    std::unique_lock lock(tree.mutex, std::defer_lock);
    lock_soon(lock);
    parts.push_back(findings_of(tree.search));
  }
  return merged(std::move(parts));
}

}  // namespace polygames
