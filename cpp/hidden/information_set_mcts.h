#pragma once

#include <unordered_map>

#include "cpp/hidden/seat_search.h"

namespace polygames {

// Information-set MCTS (Cowling et al., 2012), with random playouts. A node is what its mover sees,
// so no player in the tree chooses by what is hidden from it.
class InformationSetMcts final : public SeatSearch {
 public:
  InformationSetMcts(const SeatView& view, uint64_t seed)
      : SeatSearch(view, seed), seen_(view.game.info().view) {}

 private:
  struct Edge {
    Key key;
    int visits = 0;
    Value total{};
  };
  using Edges = std::vector<Edge>;

  bool prepare(Batcher& batcher) override;
  size_t worlds_for(int simulations) const override;
  double weigh(const World& /*world*/) override { return 0; }
  void simulate(size_t number, const World& world) override;
  void conclude() override;

  Edge& select(Edges& edges, Player mover);

  Edges root_;
  std::unordered_map<uint64_t, Edges> nodes_;  // by the depth, and the mover's sighting
  Sighting seen_;
  double sum_ = 0;  // of the seat's returns
  double squares_ = 0;
  Actions actions_;
};

}  // namespace polygames
