#pragma once

#include <deque>

#include "cpp/hidden/seat_search.h"

namespace polygames {

// Rolls the network's policy out after each likely move, and takes one step of mirror descent from
// that policy towards the moves that did better (Sokota et al., 2024). A simulation is one rollout.
class MirrorSearch final : public SeatSearch {
 public:
  // The view must have the model's input.
  MirrorSearch(const SeatView& view, Model& model, uint64_t seed);

 private:
  // A move that is tried. Its lead is over the policy's mean in the same world, with the same luck.
  struct Trial {
    size_t place;  // among the candidates
    double share;  // of the prior of all that are tried
    Value total{};
    double squares = 0;
    double leads = 0;
    double squared_leads = 0;
  };

  struct Rollout {
    Query* query;
    Value value{};
    float left = 1;  // of the value's weight

    void count(const Value& later, float share) {
      value.add(later, share * left);
      left -= share * left;
    }
  };

  bool prepare(Batcher& batcher) override;
  size_t worlds_for(int simulations) const override;
  double weigh(const World& world) override;
  void simulate(size_t number, const World& world) override;
  void conclude() override;

  Query& query(size_t index);
  void roll_out(std::vector<Rollout>& rollouts);
  bool play_until_choice(Rollout& rollout);

  Model& model_;
  Query root_;
  bool has_asked_ = false;
  std::vector<Trial> trials_;
  int rounds_ = 0;
  double reply_point_ = 0;          // from 0 to 1: it picks a round's first reply
  std::deque<Position> positions_;  // of the worlds
  Batcher batcher_;
  std::deque<Query> queries_;
  Actions scratch_;
};

}  // namespace polygames
