#include "cpp/play/search_team.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "cpp/alphabeta/search.h"
#include "cpp/play/results.h"

namespace polygames {
namespace {

// The lock is held for microseconds, which is less than it takes to sleep and be woken.
std::unique_lock<std::mutex> lock_soon(std::mutex& mutex) {
  constexpr int kTries = 4000;
  std::unique_lock lock(mutex, std::defer_lock);
  for (int i = 0; i < kTries; ++i) {
    if (lock.try_lock()) return lock;
  }
  lock.lock();
  return lock;
}

class TreeTeam final : public SearchTeam {
 public:
  TreeTeam(Model& model, ParallelSearchParams params)
      : model_(model), threads_(std::clamp(params.threads, 1, Search::kMostVirtualLosses)) {
    const bool pure = model.encoder() == nullptr;
    const int most_leaves = pure ? 1 : Search::kMostVirtualLosses / threads_;
    leaves_per_thread_ = std::clamp(params.leaves_per_thread, 1, most_leaves);
    for (int i = 0; i < (pure ? threads_ : 1); ++i) {
      trees_.emplace_back(model, pure ? Algorithm::kUct : Algorithm::kPuct);
    }
    // A tree is copied as its root moves on, and its last descent may add a few nodes' children.
    const size_t room =
        std::min(params.bytes / (2 * sizeof(Node) * trees_.size()), size_t{1} << 31);
    const size_t slack = 4 * (model.game()->info().max_actions + size_t{Tree::kDrawnOutcomes});
    nodes_per_tree_ = room - std::min(slack, room / 2);
    for (SharedTree& tree : trees_) tree.search->reserve(room);
  }

  int threads() const override { return threads_; }

  void reset(const Playthrough& line, Rng& rng) override {
    for (SharedTree& tree : trees_) tree.search->reset(line.position(model_.history()), rng.next());
  }

  void apply(Action action) override {
    for (SharedTree& tree : trees_) tree.search->apply(action);
  }

  void begin(Budget budget, const Actions& only) override {
    budget.nodes = nodes_per_tree_;
    const int count = std::ssize(trees_);
    for (int i = 0; i < count; ++i) {
      Budget share = budget;
      share.simulations = std::max(budget.simulations / count + (i < budget.simulations % count),
                                   std::min(budget.simulations, 1));
      trees_[i].search->begin(share, only);
    }
  }

  void run(int thread, uint64_t seed) override {
    SharedTree& tree = trees_[thread % trees_.size()];
    SearchDriver driver(model_, tree.search, leaves_per_thread_, seed);
    Batcher batcher;
    for (bool searching = true; searching && !abandoned;) {
      std::unique_lock lock = lock_soon(tree.mutex);
      if (stopping) tree.search->stop();
      searching = driver.advance(batcher);
      if (driver.take_counts().queries > 0) tree.taken.notify_all();
      if (driver.is_blocked()) tree.taken.wait_for(lock, std::chrono::milliseconds(10));
      lock.unlock();
      batcher.evaluate();
    }
  }

  SearchResult result() override {
    std::vector<SearchResult> parts;
    for (SharedTree& tree : trees_) {
      const std::unique_lock lock = lock_soon(tree.mutex);
      parts.push_back(with_variations(*tree.search));
    }
    return merged(std::move(parts));
  }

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

  Model& model_;
  int threads_;
  int leaves_per_thread_;
  std::deque<SharedTree> trees_;
  size_t nodes_per_tree_;
};

// Lazy SMP. The first thread's result counts, and the others fill the table ahead of it.
class AlphaBetaTeam final : public SearchTeam {
 public:
  AlphaBetaTeam(const TableModel& model, ParallelSearchParams params)
      : table_(std::min(params.bytes, kMostBytes)) {
    for (int i = 0; i < std::max(params.threads, 1); ++i) members_.emplace_back(model, table_);
  }

  int threads() const override { return static_cast<int>(members_.size()); }

  void reset(const Playthrough& line, Rng& /*rng*/) override {
    for (Member& member : members_) member.search.reset(line);
  }

  void apply(Action action) override {
    for (Member& member : members_) member.search.apply(action);
  }

  void begin(Budget budget, const Actions& only) override {
    task_ = {.budget = budget, .only = only};
    for (Member& member : members_) member.nodes = 0;
    table_.grow_older();
    is_done_ = has_move_ = false;
    result_ = {};
  }

  void run(int thread, uint64_t /*seed*/) override {
    Member& member = members_[thread];
    alphabeta::Search::Task task = task_;
    task.is_abandoned = [&] {
      member.nodes.store(member.search.nodes(), std::memory_order_relaxed);
      return is_done_ || abandoned || (has_move_ && (stopping || is_spent(member)));
    };
    if (thread > 0) {
      task.budget.ranks_moves = false;
      task.first_depth += thread % 2;
      return member.search.run(task);
    }
    task.on_depth = [&] { publish(member); };
    member.search.run(task);
    publish(member);
    is_done_ = true;
  }

  SearchResult result() override {
    const std::scoped_lock lock(mutex_);
    result_.simulations = simulations();
    return result_;
  }

 private:
  // All of it is cleared at the start, and more gains little at a few million nodes a second.
  static constexpr size_t kMostBytes = size_t{64} << 20;

  struct alignas(128) Member {
    Member(const TableModel& model, alphabeta::TranspositionTable& table) : search(model, table) {}

    alphabeta::Search search;
    std::atomic<uint64_t> nodes = 0;
  };

  uint64_t simulations() const {
    uint64_t nodes = 0;
    for (const Member& member : members_) nodes += member.nodes.load(std::memory_order_relaxed);
    return alphabeta::simulations_in(nodes, task_.budget);
  }

  // Seldom asked, as it reads what the other threads write.
  bool is_spent(const Member& member) const {
    constexpr uint64_t kPeriod = 512;
    return member.search.nodes() % kPeriod == 0 &&
           std::cmp_greater_equal(simulations(), task_.budget.simulations);
  }

  void publish(Member& member) {
    member.nodes = member.search.nodes();
    SearchResult latest = member.search.result(true);
    const std::scoped_lock lock(mutex_);
    result_ = std::move(latest);
    has_move_ = true;
  }

  alphabeta::TranspositionTable table_;
  std::deque<Member> members_;
  alphabeta::Search::Task task_;
  std::atomic<bool> is_done_ = false, has_move_ = false;
  std::mutex mutex_;
  SearchResult result_;
};

}  // namespace

std::unique_ptr<SearchTeam> SearchTeam::make(Model& model, ParallelSearchParams params) {
  if (const auto* tables = dynamic_cast<const TableModel*>(&model)) {
    return std::make_unique<AlphaBetaTeam>(*tables, params);
  }
  return std::make_unique<TreeTeam>(model, params);
}

}  // namespace polygames
