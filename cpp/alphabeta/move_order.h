#pragma once

#include <vector>

#include "cpp/alphabeta/history.h"
#include "cpp/evaluator/tables.h"

namespace polygames::alphabeta {

// A legal move, as a node ranks it.
struct Move {
  int merit;       // in the unit of logits
  uint16_t place;  // among the legal ones
  uint16_t id;     // the same for the same move of one player in any position
};

// One position's legal moves, which it gives out best first.
class MoveList {
 public:
  void generate(const State& state) { state.legal_actions(actions_); }
  // By the policy, in the position that the runner last scored.
  void rank(const State& state, const Encoder& encoder, const TableRunner& runner);

  const Actions& actions() const { return actions_; }
  int size() const { return static_cast<int>(actions_.size()); }
  // In the order of `actions`, until any is picked.
  std::span<Move> moves() { return moves_; }
  // The logarithm of the sum of the exponentials of the merits.
  int log_total() const;

  // The best that is left, once so many have been picked. They stay at the front of `moves`.
  Move pick(int picked) {
    int best = picked, merit = moves_[picked].merit;
    for (int i = picked + 1, end = size(); i < end; ++i) {
      best = moves_[i].merit > merit ? i : best;
      merit = std::max(merit, moves_[i].merit);
    }
    std::swap(moves_[picked], moves_[best]);
    return moves_[picked];
  }

 private:
  Actions actions_;
  std::vector<Logit> logits_;
  std::vector<Move> moves_;
};

}  // namespace polygames::alphabeta
