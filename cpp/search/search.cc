#include "cpp/search/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "cpp/search/proof.h"
#include "games/core/errors.h"

namespace polygames {
namespace {

constexpr float kLeastPrior = 1e-20f;  // keeps logarithms and ratios of priors finite
// Tried from each leaf. A search with fewer simulations than this tries none, so that a weak level
// of play overlooks what a beginner would.
constexpr int kThreatMoves = 50;

bool awaits_evaluation(const Node& node) { return node.virtual_losses > 0 && node.visits == 0; }

void normalize(std::vector<float>& shares) {
  const float total = std::accumulate(shares.begin(), shares.end(), 0.0f);
  for (float& share : shares) share /= total;
}

void set_priors(std::span<Node> children, const std::vector<float>& logits, float temperature) {
  const float highest = std::ranges::max(logits);
  float total = 0;
  for (size_t i = 0; i < children.size(); ++i) {
    total += children[i].prior = std::exp((logits[i] - highest) / temperature);
  }
  if (!std::isfinite(total)) throw std::runtime_error("the network's policy is not finite");
  for (Node& child : children) child.prior = std::max(child.prior / total, kLeastPrior);
}

}  // namespace

void Budget::check() const {
  if (simulations < 0 || !(seconds >= 0))
    throw std::invalid_argument("a budget cannot be negative");
}

Search::Search(const Game& game, SearchParams params, int history)
    : game_(game.info()),
      strategy_(make_strategy(params, game_)),
      uses_priors_(strategy_->uses_priors()),
      keeps_proofs_(game_.is_two_player_zero_sum() || game_.players == 1),
      follows_threats_(game_.is_two_player_zero_sum() && !params.explore),
      root_(game.start(), history),
      next_state_(game.start().clone()),
      threats_(game.start()) {
  if (game_.hides_information) {
    throw UserError(game_.name + " hides information, which this search would see");
  }
}

void Search::reset(const Position& root, uint64_t seed) {
  root_.assign(root);
  rng_ = Rng(seed);
  tree_.clear();
}

void Search::apply(Action action) {
  root_.apply(action);
  tree_.advance(action);
  only_.clear();
}

void Search::begin(Budget budget, const Actions& only) {
  // A win by threats keeps only its first move.
  const bool lacks_moves = tree_.root().is_proven() && tree_.root().first_child == 0;
  if (budget.simulations == 0 || only != only_ || lacks_moves) tree_.clear();
  only_ = only;
  if (budget.seconds > 0) began_ = std::chrono::steady_clock::now();
  budget_ = budget;
  simulations_ = 0;
  root_ready_ = false;
  root_estimate_ = {};
}

Search::Step Search::step(Leaf& leaf) {
  if (awaits_evaluation(tree_.root())) return Step::kBlocked;
  if (is_finished()) return Step::kFinished;
  if (tree_.root().virtual_losses > 0 && strategy_->awaits_values()) return Step::kBlocked;
  return descend(leaf);
}

void Search::add_virtual_loss(const Leaf& leaf) {
  for (const NodeId id : leaf.path) ++tree_[id].virtual_losses;
}

void Search::remove_virtual_loss(const Leaf& leaf) {
  for (const NodeId id : leaf.path) --tree_[id].virtual_losses;
}

bool Search::is_finished() {
  if (tree_.root().first_child == 0) return false;
  if (!root_ready_) prepare_root();
  if (tree_.root().is_proven() || simulations_ >= budget_.simulations) return true;
  if (simulations_ == 0) return false;
  const bool is_forced = tree_.root().child_count == 1 && !budget_.values_forced_moves;
  if (is_forced || tree_.size() >= budget_.nodes) return true;
  return budget_.seconds > 0 && std::chrono::steady_clock::now() - began_ >=
                                    std::chrono::duration<double>(budget_.seconds);
}

void Search::prepare_root() {
  const std::span<Node> children = tree_.children(tree_.root());
  tallies_.assign(children.size(), {});
  strategy_->begin(children, budget_.simulations, rng_);
  root_ready_ = true;
}

Search::Step Search::descend(Leaf& leaf) {
  leaf.position.assign(root_);
  leaf.path.assign(1, Tree::kRoot);
  if (root_ready_) ++simulations_;
  for (NodeId id = Tree::kRoot;;) {
    const State& state = leaf.position.state();
    if (tree_[id].first_child == 0 && !tree_[id].is_proven()) {
      if (state.is_over()) {
        const Returns returns = state.returns();
        if (keeps_proofs_) tree_[id].proof = proof_of(returns);
        back_up(leaf.path, Value::exact(returns));
        return Step::kKnown;
      }
      if (expand(id, leaf)) return Step::kLeaf;
    }
    if (tree_[id].is_proven()) {
      back_up(leaf.path, proven_value(tree_[id].proof, game_.players));
      return Step::kKnown;
    }
    if (!root_ready_) return Step::kKnown;
    id = choose_child(id, state);
    if (awaits_evaluation(tree_[id])) {
      --simulations_;
      return Step::kBlocked;
    }
    leaf.position.apply(tree_[id].action);
    leaf.path.push_back(id);
  }
}

// Gives a node its children, and says whether the evaluator must be asked about it.
bool Search::expand(NodeId id, Leaf& leaf) {
  const State& state = leaf.position.state();
  const Player mover = state.player();
  if (!uses_priors_ && mover != kChance && id != Tree::kRoot && tree_[id].visits == 0) {
    leaf.actions.clear();  // most nodes are never visited again, and need no children
    return true;
  }
  state.legal_actions(leaf.actions);
  if (id == Tree::kRoot && !only_.empty()) leaf.actions = only_;
  if (mover != kChance && leaf.actions.empty()) {
    throw std::logic_error(game_.name + " has a position with a player to move but no move");
  }
  strategy_->order(leaf.actions, rng_);
  tree_.add_children(id, mover, leaf.actions);
  if (mover == kChance) {
    for (Node& outcome : tree_.children(tree_[id])) {
      outcome.prior = static_cast<float>(state.probability(outcome.action, leaf.actions));
    }
    return false;
  }
  if (!uses_priors_) return false;
  if (budget_.simulations == 0) return true;
  if (keeps_proofs_ && !game_.costly_moves) look_ahead(id, state);
  return !tree_[id].is_proven() && leaf.actions.size() > 1;
}

// Tries each move for an end to the game, which is far cheaper than an evaluation.
void Search::look_ahead(NodeId id, const State& state) {
  Node& node = tree_[id];
  bool found = false;
  for (Node& child : tree_.children(node)) {
    if (!state.is_last_ply() && !state.may_end_with(child.action)) continue;
    next_state_->assign(state);
    next_state_->apply(child.action);
    if (!next_state_->is_over()) continue;
    child.proof = proof_of(next_state_->returns());
    child.mean = next_state_->returns()[node.mover];
    found = true;
  }
  if (found) prove(node, tree_.children(node));
  if (follows_threats_ && budget_.simulations >= kThreatMoves && !node.is_proven()) {
    follow_threats(node, state);
  }
}

void Search::follow_threats(Node& node, const State& state) {
  const auto win = threats_.find(state, kThreatMoves);
  if (!win) return;
  const std::span<Node> children = tree_.children(node);
  const auto child = std::ranges::find(children, win->first_move, &Node::action);
  if (child == children.end()) return;  // the root is held to other moves
  child->proof = proof_of(win_for(node.mover));
  child->proof_plies = win->plies - 1;
  child->mean = 1;
  prove(node, children);
}

NodeId Search::choose_child(NodeId id, const State& state) {
  const Node& node = tree_[id];
  if (node.mover == kChance) return node.first_child + choose_outcome(id, state);
  return node.first_child + strategy_->select(node, tree_.children(node), id == Tree::kRoot);
}

int Search::choose_outcome(NodeId id, const State& state) {
  Node& node = tree_[id];
  const std::span<const Node> children = tree_.children(node);
  if (!node.drawn) {
    // Drawing from what each outcome is owed keeps the visits close to the probabilities.
    float visits = 1;
    for (const Node& child : children) visits += static_cast<float>(child.visits);
    if (const int foreseen = visits == 1 ? state.foresee(rng_) : -1; foreseen >= 0) return foreseen;
    return rng_.weighted(node.child_count, [&](int i) {
      return std::max(0.0f, children[i].prior * visits - static_cast<float>(children[i].visits));
    });
  }
  const Action outcome = state.draw_outcome(rng_, outcomes_);
  const auto known = std::ranges::find(children, outcome, &Node::action);
  if (known != children.end()) return static_cast<int>(known - children.begin());
  if (node.child_count == Tree::kDrawnOutcomes) {
    return rng_.weighted(node.child_count, [&](int i) { return children[i].visits; });
  }
  tree_[node.first_child + node.child_count].action = outcome;
  return node.child_count++;
}

void Search::take(const Leaf& leaf) {
  Node& node = tree_[leaf.path.back()];
  if (!std::isfinite(leaf.value.returns[0])) {
    throw std::runtime_error("the network's value is not finite");
  }
  if (node.first_child != 0) {
    node.estimate = leaf.value.returns[node.mover];
    const float temperature = budget_.simulations > 0 ? strategy_->prior_temperature() : 1;
    set_priors(tree_.children(node), leaf.logits, temperature);
  }
  if (leaf.path.size() == 1) root_estimate_ = leaf.value;
  back_up(leaf.path, leaf.value);
}

void Search::back_up(const std::vector<NodeId>& path, Value value) {
  for (size_t depth = path.size() - 1; depth > 0; --depth) {
    Node& node = tree_[path[depth]];
    Node& parent = tree_[path[depth - 1]];
    const Player chooser = std::max<Player>(parent.mover, 0);
    ++node.visits;
    node.mean += (value.returns[chooser] - node.mean) / static_cast<float>(node.visits);
    if (depth == 1) {
      Tally& tally = tallies_[path[1] - parent.first_child];
      tally.total.add(value, 1);
      ++tally.count;
    }
    if (!node.is_proven()) continue;
    node.mean = node.proven_return(chooser);
    if (prove(parent, tree_.children(parent))) {
      value = proven_value(parent.proof, game_.players);
    } else if (parent.mover != kChance && node.is_proven(Proof::kLoss, chooser)) {
      return;  // a move that is now known to lose says nothing about the position
    }
  }
  ++tree_[Tree::kRoot].visits;
}

const SearchResult& Search::result() {
  if (!root_ready_) return result_ = {};
  const Node& root = tree_.root();
  const std::span<const Node> children = tree_.children(root);
  result_.choice = find_policy(root, children);
  result_.candidates.clear();
  for (const Node& child : children) {
    result_.candidates.push_back({.action = child.action,
                                  .policy = policy_[result_.candidates.size()],
                                  .prior = child.prior,
                                  .visits = child.visits,
                                  .value = child.mean,
                                  .proven = child.is_proven(),
                                  .proof_plies = child.proof_plies + 1});
  }
  result_.mover = root_.state().player();
  result_.value = root.is_proven() ? proven_value(root.proof, game_.players) : find_value(children);
  result_.simulations = simulations_;
  result_.nodes = tree_.size();
  return result_;
}

// Returns the index of the move to play.
int Search::find_policy(const Node& root, std::span<const Node> children) {
  policy_.clear();
  int choice = 0;
  if (root.is_proven()) {
    for (const Node& child : children) {
      policy_.push_back(child.proof == root.proof ? child.prior : 0);
    }
    choice = proven_choice(root, children);
  } else {
    choice = strategy_->conclude(root, children, policy_);
  }
  normalize(policy_);
  return choice;
}

// The value of following the improved policy. The plain mean would count the bad moves that the
// search tried only to rule them out.
Value Search::find_value(std::span<const Node> children) const {
  constexpr float kFallbackWeight = 1e-12f;
  Value total;
  total.add(root_estimate_, kFallbackWeight);
  float weight = kFallbackWeight;
  for (size_t i = 0; i < children.size(); ++i) {
    const float share = policy_[i];
    if (children[i].is_proven()) {
      total.add(proven_value(children[i].proof, game_.players), share);
    } else if (tallies_[i].count > 0) {
      total.add(tallies_[i].total, share / static_cast<float>(tallies_[i].count));
    } else {
      continue;
    }
    weight += share;
  }
  Value mean;
  mean.add(total, 1 / weight);
  return mean;
}

}  // namespace polygames
