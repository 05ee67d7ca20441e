#include "cpp/search/puct.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

namespace polygames {
namespace {

// The move played has the best lower confidence bound, among those with this share of the most
// visits. The bound lies kDeviation / sqrt(visits) below the mean.
constexpr float kLeastVisitShare = 0.15f;
constexpr float kDeviation = 0.4f;
// KataGo's settings for small boards.
constexpr float kUnvisitedPenalty = 0.2f;
constexpr float kNoiseWeight = 0.25f;
constexpr double kTotalAlpha = 10.83;

double normal(Rng& rng) {
  const double radius = std::sqrt(-2 * std::log(rng.uniform()));
  return radius * std::cos(2 * std::numbers::pi * rng.uniform());
}

// Marsaglia and Tsang's method. std::gamma_distribution would draw differently on each platform.
double gamma(double alpha, Rng& rng) {
  const double d = alpha + 2.0 / 3;
  while (true) {
    const double x = normal(rng);
    const double v = std::pow(1 + x / std::sqrt(9 * d), 3);
    if (v > 0 && std::log(rng.uniform()) < x * x / 2 + d * (1 - v + std::log(v))) {
      return d * v * std::pow(rng.uniform(), 1 / alpha);
    }
  }
}

}  // namespace

void Puct::begin(std::span<Node> children, int /*simulations*/, Rng& rng) {
  if (!explore_) return;
  std::vector<double> noise(children.size());
  double total = 0;
  for (double& draw : noise) {
    total += draw = gamma(kTotalAlpha / static_cast<double>(children.size()), rng);
  }
  for (size_t i = 0; i < children.size(); ++i) {
    children[i].prior += kNoiseWeight * (static_cast<float>(noise[i] / total) - children[i].prior);
  }
}

int Puct::select(const Node& node, std::span<const Node> children, bool /*is_root*/) {
  float visits = 0;
  float total = node.estimate;
  float prior_mass = 0;
  for (const Node& child : children) {
    if (child.visits == 0 || child.is_proven(Proof::kLoss, node.mover)) continue;
    visits += static_cast<float>(child.visits);
    total += static_cast<float>(child.visits) * child.mean;
    prior_mass += child.prior;
  }
  const float unvisited = total / (1 + visits) - kUnvisitedPenalty * std::sqrt(prior_mass);
  const float exploration = exploration_ * std::sqrt(std::max(visits, 1.0f));
  return best_open_child(node, children, [&](int i) {
    const Node& child = children[i];
    const auto tries = static_cast<float>(child.visits + child.virtual_losses);
    float mean = child.visits > 0 ? child.mean : unvisited;
    if (child.virtual_losses > 0)
      mean -= (mean + 1) * static_cast<float>(child.virtual_losses) / tries;
    return mean + exploration * child.prior / (1 + tries);
  });
}

int Puct::conclude(const Node& root, std::span<const Node> children, std::vector<float>& policy) {
  visit_counts(root, children, policy);
  const int most_visited = best_open_child(root, children, [&](int i) { return policy[i]; });
  if (children[most_visited].visits == 0) return most_visited;
  const float least = kLeastVisitShare * static_cast<float>(children[most_visited].visits);
  return best_open_child(root, children, [&](int i) {
    const auto visits = static_cast<float>(children[i].visits);
    return visits < least ? std::numeric_limits<float>::lowest()
                          : children[i].mean - kDeviation / std::sqrt(visits);
  });
}

void visit_counts(const Node& node, std::span<const Node> children, std::vector<float>& counts) {
  counts.clear();
  for (const Node& child : children) {
    const bool lost = child.is_proven(Proof::kLoss, node.mover);
    counts.push_back(lost ? 0 : static_cast<float>(child.visits) + child.prior / 2);
  }
}

}  // namespace polygames
