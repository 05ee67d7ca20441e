#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cpp/search/tree.h"
#include "games/core/game.h"

namespace polygames {

enum class Algorithm : uint8_t { kGumbel, kPuct, kUct };

struct SearchParams {
  Algorithm algorithm = Algorithm::kGumbel;
  bool explore = false;           // adds noise at the root, for self-play
  bool prunes_candidates = true;  // Gumbel's: see gumbel::count_candidates
  float exploration = 0.7f;       // PUCT's, measured together with its temperature
  // Gumbel's, as in the paper for Q rescaled to 0..1.
  int most_candidates = 16;
  float value_scale = 0.1f;
  // Gumbel's. A sweep visits each candidate once, so its leaves need not wait for each other.
  bool batches_sweeps = false;
};

// What tells one kind of tree search from another. Search does the rest: chance, proofs and
// backups.
class Strategy {
 public:
  virtual ~Strategy() = default;

  // Once for each search, when the root has its children.
  virtual void begin(std::span<Node> /*children*/, int /*simulations*/, Rng& /*rng*/) {}
  // Whether the next choice at the root rests on the values of all the leaves under way.
  virtual bool awaits_values() const { return false; }
  // The index of the child to descend to.
  virtual int select(const Node& node, std::span<const Node> children, bool is_root) = 0;
  // Writes the improved policy, which need not sum to one, and returns the index of the move to
  // play.
  virtual int conclude(const Node& root, std::span<const Node> children,
                       std::vector<float>& policy) = 0;

  // Without priors, a leaf is evaluated for its value alone, and gets its children at its next
  // visit.
  virtual bool uses_priors() const { return true; }
  // Divides the network's logits.
  virtual float prior_temperature() const { return 1; }
  // The order in which a new node's children lie.
  virtual void order(Actions& /*actions*/, Rng& /*rng*/) const {}
};

std::unique_ptr<Strategy> make_strategy(SearchParams params, const GameInfo& game);

}  // namespace polygames
