#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <vector>

#include "cpp/search/result.h"
#include "cpp/search/strategy.h"
#include "cpp/search/threat_search.h"
#include "cpp/search/tree.h"
#include "cpp/search/value.h"
#include "games/core/game.h"

namespace polygames {

// A search ends at whichever limit it meets first, and sooner if the answer is forced or proven.
struct Budget {
  int simulations = 0;  // 0 asks the evaluator about the root alone, and takes no shortcut
  double seconds = 0;   // 0 for no limit
  size_t nodes = size_t{1} << 25;    // in the tree; these take about 1 GB
  bool values_forced_moves = false;  // searches on, where the value is wanted and not just the move
  bool ranks_moves = false;  // alpha-beta then spends a little on scoring those that are not best

  // Throws std::invalid_argument if a limit is negative.
  void check() const;
};

// A position that the search wants evaluated.
struct Leaf {
  Leaf(const State& start, int history) : position(start, history) {}

  Position position;
  Actions actions;
  // For the caller to fill in: a logit for each action, and the value by seat.
  std::vector<float> logits;
  Value value;

  std::vector<NodeId> path;  // from the root to it
};

// Monte Carlo tree search. It never calls an evaluator: it yields leaves and takes their results,
// so that its caller, a SearchDriver, can batch them.
class Search {
 public:
  // `history` is how many earlier states each leaf must carry. The game must outlive the search.
  Search(const Game& game, SearchParams params, int history);

  // Forgets the tree.
  void reset(const Position& root, uint64_t seed);
  // Moves the root on by one action, keeping what is known about the position that it leads to.
  void apply(Action action);
  const Position& root() const { return root_; }
  bool uses_priors() const { return uses_priors_; }

  // A player must be to move at the root. If any actions are given, it chooses among those `only`.
  void begin(Budget budget, const Actions& only = {});

  enum class Step : uint8_t {
    kLeaf,     // it stopped at a position to evaluate
    kKnown,    // it backed up a value that needed no evaluation
    kBlocked,  // it needs the value of a leaf that is under way, and changed nothing
    kFinished,
  };
  // Makes one descent.
  Step step(Leaf& leaf);
  // Backs up the evaluation of a leaf.
  void take(const Leaf& leaf);
  // So far.
  const SearchResult& result();

  // With several leaves under way, each counts as a loss for the moves on its path until just
  // before it is taken. That sends other descents elsewhere.
  void add_virtual_loss(const Leaf& leaf);
  void remove_virtual_loss(const Leaf& leaf);
  static constexpr int kMostVirtualLosses =
      std::numeric_limits<decltype(Node::virtual_losses)>::max();

  // Ends the search as soon as it has a result.
  void stop() { budget_.simulations = std::min(budget_.simulations, 1); }
  const Tree& tree() const { return tree_; }
  void reserve(size_t nodes) { tree_.reserve(nodes); }

 private:
  bool is_finished();
  void prepare_root();
  Step descend(Leaf& leaf);
  bool expand(NodeId id, Leaf& leaf);
  void look_ahead(NodeId id, const State& state);
  void follow_threats(Node& node, const State& state);
  NodeId choose_child(NodeId id, const State& state);
  int choose_outcome(NodeId id, const State& state);
  void back_up(const std::vector<NodeId>& path, Value value);
  int find_policy(const Node& root, std::span<const Node> children);
  Value find_value(std::span<const Node> children) const;

  // What this search has backed up through one of the root's children, for every seat.
  struct Tally {
    Value total;
    int count = 0;
  };

  const GameInfo& game_;
  std::unique_ptr<Strategy> strategy_;
  bool uses_priors_;
  bool keeps_proofs_;
  bool follows_threats_;  // in self-play it does not repay its time
  Position root_;
  Rng rng_{0};
  Tree tree_;

  Budget budget_;
  Actions only_;
  std::chrono::steady_clock::time_point began_;
  int simulations_ = 0;
  bool root_ready_ = false;
  Value root_estimate_;
  std::vector<Tally> tallies_;
  std::vector<float> policy_;
  SearchResult result_;

  std::unique_ptr<State> next_state_;
  ThreatSearch threats_;
  Actions outcomes_;
};

}  // namespace polygames
