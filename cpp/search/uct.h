#pragma once

#include "cpp/search/strategy.h"

namespace polygames {

// Pure MCTS: it tries each child once, in a random order, and then follows UCB1.
class Uct final : public Strategy {
 public:
  int select(const Node& node, std::span<const Node> children, bool is_root) override;
  int conclude(const Node& root, std::span<const Node> children,
               std::vector<float>& policy) override;
  bool uses_priors() const override { return false; }
  void order(Actions& actions, Rng& rng) const override;
};

}  // namespace polygames
