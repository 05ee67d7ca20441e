#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "games/core/state.h"

namespace polygames {

// What best play is known to give player 0. The numbers are that player's return.
enum class Proof : int8_t { kLoss = -1, kDraw = 0, kWin = 1, kNone = 2 };

// A position, and the action that leads to it from its parent.
struct Node {
  Action action = 0;
  float prior = 0;     // the policy's share for the action, or a chance outcome's probability
  float mean = 0;      // of the returns backed up, for the player who chose the action
  float estimate = 0;  // the evaluator's return for this position's own mover
  uint32_t visits = 0;
  uint32_t first_child = 0;  // 0 until it has children; they lie side by side
  uint16_t child_count = 0;
  uint16_t proof_plies = 0;  // how long the proven line is
  int8_t mover = kNobody;    // set with the children
  Proof proof = Proof::kNone;
  bool drawn = false;          // a chance node whose outcomes are added only as they are drawn
  uint8_t virtual_losses = 0;  // the leaves at or below it that await their evaluation

  bool is_proven() const { return proof != Proof::kNone; }
  // Proofs exist in one-player and two-player zero-sum games.
  bool is_proven(Proof result, Player player) const {
    return static_cast<int>(proof) == (player == 0 ? 1 : -1) * static_cast<int>(result);
  }
  float proven_return(Player player) const { return static_cast<float>(proof) * (1 - 2 * player); }
};

// The index of the child with the highest `score(index)`, among those not proven lost for the
// mover.
template <class Score>
int best_open_child(const Node& node, std::span<const Node> children, Score score) {
  int best = 0;
  float best_score = std::numeric_limits<float>::lowest();
  for (int i = 0; i < std::ssize(children); ++i) {
    if (children[i].is_proven(Proof::kLoss, node.mover)) continue;
    const float candidate = score(i);
    best = candidate > best_score ? i : best;
    best_score = std::max(candidate, best_score);
  }
  return best;
}

using NodeId = uint32_t;

// An arena of nodes. Adding children may move it, so hold ids rather than references.
class Tree {
 public:
  static constexpr NodeId kRoot = 0;
  // Room for the outcomes of a `drawn` node. Once they are all met, it samples from those alone.
  static constexpr int kDrawnOutcomes = 32;

  Tree() { clear(); }

  void clear() { nodes_.assign(1, Node{}); }
  size_t size() const { return nodes_.size(); }
  // Up to this size it never moves, and it takes memory for at most twice as many nodes.
  void reserve(size_t nodes) {
    nodes_.reserve(nodes);
    spare_.reserve(nodes);
  }

  Node& operator[](NodeId id) { return nodes_[id]; }
  const Node& operator[](NodeId id) const { return nodes_[id]; }
  const Node& root() const { return nodes_[kRoot]; }

  std::span<Node> children(const Node& node) {
    return {nodes_.data() + node.first_child, node.child_count};
  }
  std::span<const Node> children(const Node& node) const {
    return {nodes_.data() + node.first_child, node.child_count};
  }

  // One child for each action, with equal priors. With no actions it makes a `drawn` node.
  void add_children(NodeId parent, Player mover, const Actions& actions);

  // Makes the root's child for `action` the root, and frees the rest.
  void advance(Action action);

 private:
  std::vector<Node> nodes_;
  std::vector<Node> spare_;  // what advance copies into
};

}  // namespace polygames
