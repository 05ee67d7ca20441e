// Joins searches to evaluators.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// One thread's queries, grouped by the model that they are for.
class Batcher {
 public:
  // A search that needs no batch asks `is_abandoned` now and then instead. It may throw.
  explicit Batcher(std::function<bool()> is_abandoned = {})
      : is_abandoned_(std::move(is_abandoned)) {}
  bool is_abandoned() const { return is_abandoned_ && is_abandoned_(); }

  void add(Model& model, Query& query);
  size_t size() const;
  // Answers all that were added, with values by seat.
  void evaluate();

 private:
  struct Group {
    Model* model;
    std::unique_ptr<Evaluator> evaluator;
    std::vector<Query*> queries{};
    std::vector<Player> movers{};  // an evaluator may use up the positions

    void begin();
    void finish();
  };
  std::vector<Group> groups_;
  std::function<bool()> is_abandoned_;
};

// Runs a search on the evaluations of one model, which must outlive it:
//
//   driver.search().begin(budget);
//   while (driver.advance(batcher)) batcher.evaluate();
class SearchDriver {
 public:
  // With a search of its own, at `root`, and one leaf under way at a time, or one sweep.
  SearchDriver(Model& model, SearchParams params, const Position& root, uint64_t seed);
  // One of several that take turns at a PUCT search. Virtual losses keep their leaves apart.
  SearchDriver(Model& model, std::shared_ptr<Search> search, int leaves, uint64_t seed);

  Search& search() const { return *search_; }

  // Backs up the answers to its last queries, and adds its next to `batcher`. It returns soon, even
  // if it has found nothing to ask. False once the search is over.
  bool advance(Batcher& batcher);

  // Whether it has asked nothing, and can ask nothing until another driver's leaves are answered.
  bool is_blocked() const { return blocked_; }

  struct Counts {
    uint64_t queries = 0;
    uint64_t cache_hits = 0;
  };
  // Since the last call.
  Counts take_counts() { return std::exchange(counts_, {}); }

 private:
  Query& next_query();

  Model& model_;
  std::shared_ptr<Search> search_;
  uint64_t seed_;
  size_t most_leaves_;
  size_t least_leaves_;  // that it may have under way, however small the tree
  bool uses_virtual_loss_ = true;
  std::vector<Query> queries_;  // made as they are needed, in room that is reserved
  size_t unanswered_ = 0;       // the first so many of the queries
  bool blocked_ = false;
  Counts counts_;
};

}  // namespace polygames
