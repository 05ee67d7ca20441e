#pragma once

#include "cpp/search/strategy.h"

namespace polygames {

// AlphaZero's search: upper confidence bounds, weighted by the network's priors.
class Puct final : public Strategy {
 public:
  // With `explore`, Dirichlet noise is mixed into the root's priors.
  explicit Puct(SearchParams params) : explore_(params.explore), exploration_(params.exploration) {}

  void begin(std::span<Node> children, int simulations, Rng& rng) override;
  int select(const Node& node, std::span<const Node> children, bool is_root) override;
  int conclude(const Node& root, std::span<const Node> children,
               std::vector<float>& policy) override;
  // A policy that learns from Gumbel's targets is too sure of itself to guide a long search as it
  // is: see docs/methods.md.
  float prior_temperature() const override { return 1.6f; }

 private:
  bool explore_;
  float exploration_;
};

// The visits of each child that is not proven lost. Its prior adds less than one: that breaks ties,
// and is all there is without a search.
void visit_counts(const Node& node, std::span<const Node> children, std::vector<float>& counts);

}  // namespace polygames
