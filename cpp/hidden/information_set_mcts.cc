#include "cpp/hidden/information_set_mcts.h"

#include <algorithm>
#include <cmath>

namespace polygames {
namespace {

constexpr double kSpreadsExplored = 1.4;  // UCB1's constant, in standard deviations of the return
constexpr int kSimulationsForEachWorld = 4, kLeastWorlds = 4;
constexpr size_t kMostTreeNodes = size_t{1} << 18;

}  // namespace

bool InformationSetMcts::prepare(Batcher& /*batcher*/) {
  root_.clear();
  for (const Key key : view_.keys) root_.push_back({key});
  nodes_.clear();
  sum_ = squares_ = 0;
  return false;
}

size_t InformationSetMcts::worlds_for(int simulations) const {
  return std::max(simulations / kSimulationsForEachWorld, kLeastWorlds);
}

void InformationSetMcts::simulate(size_t /*number*/, const World& world) {
  const std::unique_ptr<State> state = world.back().after->clone();
  std::vector<Edge*> path;
  for (Edges* edges = &root_; edges != nullptr;) {
    const Edge& edge = *path.emplace_back(&select(*edges, state->player()));
    state->legal_actions(actions_);
    state->apply(
        *std::ranges::find(actions_, edge.key, [&](Action move) { return state->key(move); }));
    state->apply_chance(by_odds(rng_), actions_);
    if (state->is_over() || edge.visits == 0 || nodes_.size() >= kMostTreeNodes) break;
    seen_.take(*state, state->player());
    edges = &nodes_[combine(seen_.hash(), path.size())];
    if (!edges->empty()) continue;
    state->legal_actions(actions_);
    for (const Action move : actions_) edges->push_back({state->key(move)});
  }
  const Returns returns = state->is_over() ? state->returns() : state->playout(rng_, actions_);
  for (Edge* edge : path) {
    ++edge->visits;
    edge->total.add(Value::exact(returns), 1);
  }
  sum_ += returns[view_.seat];
  squares_ += returns[view_.seat] * returns[view_.seat];
  ++result_.simulations;
}

InformationSetMcts::Edge& InformationSetMcts::select(Edges& edges, Player mover) {
  const int count = static_cast<int>(edges.size());
  if (std::ranges::find(edges, 0, &Edge::visits) != edges.end()) {
    return edges[rng_.weighted(count, [&](int i) { return edges[i].visits == 0 ? 1 : 0; })];
  }
  const auto simulations = static_cast<double>(result_.simulations);
  const double mean = sum_ / simulations;
  const double spread = std::sqrt(std::max(squares_ / simulations - mean * mean, 1e-12));
  double visits = 0;
  for (const Edge& edge : edges) visits += edge.visits;
  const double bonus = kSpreadsExplored * spread * std::sqrt(std::log(visits));
  return *std::ranges::max_element(edges, {}, [&](const Edge& edge) {
    return static_cast<double>(edge.total.returns[mover]) / edge.visits +
           bonus / std::sqrt(edge.visits);
  });
}

// It plays the most visited move, and draws among equals.
void InformationSetMcts::conclude() {
  const auto merit = [&](const Edge& edge) {
    return std::pair(edge.visits, edge.total.returns[view_.seat]);
  };
  const auto best = merit(std::ranges::max(root_, {}, merit));
  const auto share = 1 / static_cast<float>(std::ranges::count(root_, best, merit));
  for (size_t i = 0; const Edge& edge : root_) {
    Candidate& candidate = result_.candidates[i++];
    const auto visits = static_cast<float>(std::max(edge.visits, 1));
    candidate.policy = merit(edge) == best ? share : 0;
    candidate.visits = edge.visits;
    candidate.value = edge.total.returns[view_.seat] / visits;
    result_.value.add(edge.total, candidate.policy / visits);
  }
}

}  // namespace polygames
