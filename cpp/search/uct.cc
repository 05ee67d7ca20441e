#include "cpp/search/uct.h"

#include <cmath>
#include <numbers>

#include "cpp/search/puct.h"

namespace polygames {
namespace {

constexpr float kExploration = std::numbers::sqrt2_v<float>;

}  // namespace

int Uct::select(const Node& node, std::span<const Node> children, bool /*is_root*/) {
  if (children.back().visits == 0) {
    const auto untried =
        std::ranges::find_if(children, [](const Node& child) { return child.visits == 0; });
    if (untried != children.end()) return static_cast<int>(untried - children.begin());
  }
  const float spread = kExploration * kExploration * std::log(node.visits + 1.0f);
  return best_open_child(node, children, [&](int i) {
    return children[i].mean + std::sqrt(spread / static_cast<float>(children[i].visits));
  });
}

int Uct::conclude(const Node& root, std::span<const Node> children, std::vector<float>& policy) {
  visit_counts(root, children, policy);
  // The priors are all equal, so values break the ties.
  return best_open_child(root, children, [&](int i) { return policy[i] + children[i].mean / 4; });
}

void Uct::order(Actions& actions, Rng& rng) const {
  for (int i = std::ssize(actions) - 1; i > 0; --i)
    std::swap(actions[i], actions[rng.below(i + 1)]);
}

}  // namespace polygames
