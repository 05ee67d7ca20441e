#include "cpp/search/gumbel.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

namespace polygames {
namespace gumbel {
namespace {

// The paper's settings for Q rescaled to 0..1.
constexpr int kMostCandidates = 16;
constexpr float kVisitOffset = 50;
constexpr float kValueScale = 0.1f;

constexpr float kNever = -std::numeric_limits<float>::infinity();

// sigma(completed Q) of each child, less that of the best.
void find_sigma(const Node& node, std::span<const Node> children, float least_spread,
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
      (kVisitOffset + most_visits) * kValueScale / std::max(high - low, least_spread);
  for (size_t i = 0; i < children.size(); ++i) {
    sigma[i] = is_lost(children[i]) ? kNever : scale * (sigma[i] - high);
  }
}

}  // namespace

void improved_policy(const Node& node, std::span<const Node> children, float least_spread,
                     std::vector<float>& policy) {
  find_sigma(node, children, least_spread, policy);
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
  untried_.resize(children.size());
  std::iota(untried_.begin(), untried_.end(), 0);
  std::ranges::sort(untried_, {}, [&](int i) { return std::pair(noisy_logits_[i], -i); });

  simulations_ = simulations;
  first_candidates_ =
      std::min({kMostCandidates, static_cast<int>(children.size()), std::max(simulations, 1)});
  candidates_.assign(untried_.rbegin(), untried_.rbegin() + first_candidates_);
  untried_.resize(untried_.size() - first_candidates_);
  visits_left_ =
      first_candidates_ * visits_per_round(simulations, first_candidates_, first_candidates_);
  turn_ = 0;
}

int SequentialHalving::select(const Node& root, std::span<const Node> children) {
  // The root is not proven, so some move is not lost, and a round that ranks will find it.
  while (true) {
    if (visits_left_ == 0) {
      rank(root, children);
      const int count = std::ssize(candidates_);
      const int kept = std::min(count, std::max(2, (count + 1) / 2));
      // Those dropped come back first if all that were kept turn out to lose.
      untried_.insert(untried_.end(), candidates_.rbegin(), candidates_.rend() - kept);
      candidates_.resize(kept);
      visits_left_ = kept * visits_per_round(simulations_, first_candidates_, kept);
      turn_ = 0;
    }
    --visits_left_;
    const int child = candidates_[turn_++ % candidates_.size()];
    if (!children[child].is_proven(Proof::kLoss, root.mover)) return child;
  }
}

int SequentialHalving::winner(const Node& root, std::span<const Node> children) {
  rank(root, children);
  return candidates_.front();
}

void SequentialHalving::rank(const Node& root, std::span<const Node> children) {
  find_sigma(root, children, least_spread_, sigma_);
  std::erase_if(candidates_, [&](int i) { return sigma_[i] == kNever; });
  for (; candidates_.size() < 2 && !untried_.empty(); untried_.pop_back()) {
    if (sigma_[untried_.back()] != kNever) candidates_.push_back(untried_.back());
  }
  std::ranges::sort(candidates_, {},
                    [&](int i) { return std::pair(-noisy_logits_[i] - sigma_[i], i); });
}

}  // namespace gumbel

void Gumbel::begin(std::span<Node> children, int simulations, Rng& rng) {
  halving_.begin(children, simulations, explore_ ? &rng : nullptr);
}

int Gumbel::select(const Node& node, std::span<const Node> children, bool is_root) {
  if (is_root) return halving_.select(node, children);
  // The child whose share of the visits falls furthest short of the improved policy.
  gumbel::improved_policy(node, children, least_spread_, policy_);
  float visits = 1;
  for (const Node& child : children) {
    if (!child.is_proven(Proof::kLoss, node.mover)) visits += static_cast<float>(child.visits);
  }
  return best_open_child(node, children, [&](int i) {
    return policy_[i] - static_cast<float>(children[i].visits) / visits;
  });
}

int Gumbel::conclude(const Node& root, std::span<const Node> children, std::vector<float>& policy) {
  gumbel::improved_policy(root, children, least_spread_, policy);
  return halving_.winner(root, children);
}

}  // namespace polygames
