// Danihelka et al., "Policy improvement by planning with Gumbel", ICLR 2022.
#pragma once

#include <span>
#include <vector>

#include "cpp/search/strategy.h"

namespace polygames {
namespace gumbel {

struct Params : SearchParams {
  // Values that lie closer together than this are not stretched apart when they are rescaled.
  float least_spread = 0.1f;

  // A lone player's returns are a score, in which a small difference is a small matter.
  static Params of(SearchParams search, int players) {
    return {search, players == 1 ? 1.0f : 0.1f};
  }
};

// softmax(logit + sigma(completed Q)) over a node's children; zero for those proven lost.
void improved_policy(const Node& node, std::span<const Node> children, const Params& params,
                     std::vector<float>& policy);

// How many moves sequential halving begins with. The paper takes as many as it can visit. Pruning
// leaves out those too far behind for any value to make up, and leaves visits for a second round.
int count_candidates(std::span<const float> noisy_logits, int simulations, const Params& params);

// The visits that each candidate gets in one round of sequential halving.
int visits_per_round(int simulations, int first_candidates, int candidates);

// Spends the root's simulations on fewer and fewer moves, in sweeps that visit each candidate once.
// It counts its own visits, so those that a reused subtree brings do not upset the schedule.
class SequentialHalving {
 public:
  explicit SequentialHalving(const Params& params) : params_(params) {}

  // With `noise`, the move chosen is a sample; without, it is the search's best.
  void begin(std::span<const Node> children, int simulations, Rng* noise);
  int select(const Node& root, std::span<const Node> children);
  int winner(const Node& root, std::span<const Node> children);
  bool is_between_sweeps() const { return visits_left_in_sweep_ == candidates_; }

 private:
  void end_sweep();
  // The best of the moves that stayed candidates the longest, so that one that is proven lost is
  // replaced by the last one dropped. -1 if there is none.
  int best(const Node& root, std::span<const Node> children, bool unvisited_in_sweep);

  Params params_;
  int simulations_ = 0;
  int first_candidates_ = 0;
  int candidates_ = 0;
  int sweep_ = 0;  // from 1
  int sweeps_left_in_round_ = 0;
  int visits_left_in_sweep_ = 0;
  std::vector<int> last_sweep_;  // in which each child was visited
  std::vector<float> noisy_logits_;
  std::vector<float> sigma_;
};

}  // namespace gumbel

class Gumbel final : public Strategy {
 public:
  Gumbel(int players, SearchParams params)
      : params_(gumbel::Params::of(params, players)), halving_(params_) {}

  void begin(std::span<Node> children, int simulations, Rng& rng) override;
  bool awaits_values() const override { return halving_.is_between_sweeps(); }
  int select(const Node& node, std::span<const Node> children, bool is_root) override;
  int conclude(const Node& root, std::span<const Node> children,
               std::vector<float>& policy) override;

 private:
  gumbel::Params params_;
  gumbel::SequentialHalving halving_;
  std::vector<float> policy_;
};

}  // namespace polygames
