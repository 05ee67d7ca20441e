#include "cpp/search/gumbel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace polygames {
namespace gumbel {
namespace {

constexpr float kVisitOffset = 50;  // the paper's
constexpr float kNever = -std::numeric_limits<float>::infinity();

// sigma(completed Q) of each child, less that of the best.
void find_sigma(const Node& node, std::span<const Node> children, const Params& params,
                std::vector<float>& sigma) {
  const auto is_lost = [&](const Node& child) { return child.is_proven(Proof::kLoss, node.mover); };
  const auto has_value = [](const Node& child) { return child.visits > 0 || child.is_proven(); };
  float visits = 0;
  float most_visits = 0;
  float prior_mass = 0;
  float weighted_mean = 0;
  for (const Node& child : children) {
    if (child.visits == 0 || is_lost(child)) continue;
    visits += static_cast<float>(child.visits);
    most_visits = std::max(most_visits, static_cast<float>(child.visits));
    prior_mass += child.prior;
    weighted_mean += child.prior * child.mean;
  }
  if (visits > 0) weighted_mean /= prior_mass;
  const float unvisited = (node.estimate + visits * weighted_mean) / (1 + visits);

  sigma.resize(children.size());
  float low = 1;
  float high = -1;
  for (size_t i = 0; i < children.size(); ++i) {
    sigma[i] = has_value(children[i]) ? children[i].mean : unvisited;
    if (is_lost(children[i])) continue;
    low = std::min(low, sigma[i]);
    high = std::max(high, sigma[i]);
  }
  const float scale =
      (kVisitOffset + most_visits) * params.value_scale / std::max(high - low, params.least_spread);
  for (size_t i = 0; i < children.size(); ++i) {
    sigma[i] = is_lost(children[i]) ? kNever : scale * (sigma[i] - high);
  }
}

}  // namespace

void improved_policy(const Node& node, std::span<const Node> children, const Params& params,
                     std::vector<float>& policy) {
  find_sigma(node, children, params, policy);
  float total = 0;
  float sigma = 0;  // unvisited moves share theirs, which saves most of the exponentials
  float gain = 1;
  for (size_t i = 0; i < children.size(); ++i) {
    if (policy[i] != sigma) {
      sigma = policy[i];
      gain = std::exp(sigma);
    }
    total += policy[i] = children[i].prior * gain;
  }
  for (float& share : policy) share /= total;
}

int count_candidates(std::span<const float> noisy_logits, int simulations, const Params& params) {
  const int most = std::min(
      {params.most_candidates, static_cast<int>(noisy_logits.size()), std::max(simulations, 1)});
  if (!params.prunes_candidates) return most;
  // The range of sigma, once a move has a quarter of the visits.
  const float reach = (kVisitOffset + static_cast<float>(simulations) / 4) * params.value_scale;
  const float least = std::ranges::max(noisy_logits) - reach;
  const auto near = std::ranges::count_if(noisy_logits, [&](float x) { return x > least; });
  return std::min(most, std::max(2, std::min(static_cast<int>(near), simulations / 2)));
}

int visits_per_round(int simulations, int first_candidates, int candidates) {
  const int rounds = std::max<int>(1, std::bit_width(static_cast<unsigned>(first_candidates - 1)));
  return std::max(1, simulations / (rounds * candidates));
}

void SequentialHalving::begin(std::span<const Node> children, int simulations, Rng* noise) {
  noisy_logits_.clear();
  for (const Node& child : children) {
    const double gumbel = noise != nullptr ? -std::log(-std::log(noise->uniform())) : 0;
    noisy_logits_.push_back(std::log(child.prior) + static_cast<float>(gumbel));
  }
  last_sweep_.assign(children.size(), 0);
  simulations_ = simulations;
  candidates_ = first_candidates_ = count_candidates(noisy_logits_, simulations, params_);
  sweep_ = 1;
  sweeps_left_in_round_ = visits_per_round(simulations, candidates_, candidates_);
  visits_left_in_sweep_ = candidates_;
}

int SequentialHalving::select(const Node& root, std::span<const Node> children) {
  int child = best(root, children, true);
  if (child < 0) {  // the root is not proven, so some move is not lost
    end_sweep();
    child = best(root, children, true);
  }
  last_sweep_[child] = sweep_;
  if (--visits_left_in_sweep_ == 0) end_sweep();
  return child;
}

int SequentialHalving::winner(const Node& root, std::span<const Node> children) {
  return best(root, children, false);
}

void SequentialHalving::end_sweep() {
  ++sweep_;
  if (--sweeps_left_in_round_ == 0) {
    candidates_ = std::max(2, candidates_ / 2);
    sweeps_left_in_round_ = visits_per_round(simulations_, first_candidates_, candidates_);
  }
  visits_left_in_sweep_ = candidates_;
}

int SequentialHalving::best(const Node& root, std::span<const Node> children,
                            bool unvisited_in_sweep) {
  find_sigma(root, children, params_, sigma_);
  int best = -1;
  std::pair best_rank{-1, kNever};
  for (int i = 0; i < std::ssize(children); ++i) {
    if (sigma_[i] == kNever || (unvisited_in_sweep && last_sweep_[i] == sweep_)) continue;
    const std::pair rank{std::min(last_sweep_[i], sweep_ - 1), noisy_logits_[i] + sigma_[i]};
    if (rank > best_rank) {
      best = i;
      best_rank = rank;
    }
  }
  return best;
}

}  // namespace gumbel

void Gumbel::begin(std::span<Node> children, int simulations, Rng& rng) {
  halving_.begin(children, simulations, params_.explore ? &rng : nullptr);
}

int Gumbel::select(const Node& node, std::span<const Node> children, bool is_root) {
  if (is_root) return halving_.select(node, children);
  // The child whose share of the visits falls furthest short of the improved policy.
  gumbel::improved_policy(node, children, params_, policy_);
  float visits = 1;
  for (const Node& child : children) {
    if (!child.is_proven(Proof::kLoss, node.mover)) visits += static_cast<float>(child.visits);
  }
  return best_open_child(node, children, [&](int i) {
    return policy_[i] - static_cast<float>(children[i].visits) / visits;
  });
}

int Gumbel::conclude(const Node& root, std::span<const Node> children, std::vector<float>& policy) {
  gumbel::improved_policy(root, children, params_, policy);
  return halving_.winner(root, children);
}

}  // namespace polygames
