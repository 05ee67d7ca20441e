// Players take cells of a strip, and whoever leaves two neighbours taken loses.

#include "games/core/grid.h"
#include "games/core/hash.h"
#include "games/core/registry.h"

namespace polygames {
namespace {

constexpr Grid kStrip{9, 1};

class Strip final : public CopyableState<Strip> {
 public:
  Player mover() const override { return (taken_ & taken_ >> 1) != 0 ? kNobody : turn(); }
  void add_actions(Actions& actions) const override {
    for (int cell = 0; cell < kStrip.cells(); ++cell) {
      if (!is_taken(cell)) actions.push_back(cell);
    }
  }
  void play(Action cell) override { taken_ |= 1U << cell; }
  Returns result() const override { return win_for(turn()); }
  uint64_t hash() const override { return hash_of(taken_); }
  std::string action_name(Action cell) const override { return kStrip.name(cell); }
  Board board() const override { return kStrip.board(Grid::FirstRow::kTop); }
  void encode(Player, Planes& planes) const {
    for (int cell = 0; cell < kStrip.cells(); ++cell) planes.set(is_taken(cell), cell);
  }
  int logit(Action cell) const { return cell; }

 private:
  bool is_taken(int cell) const { return (taken_ >> cell & 1) != 0; }
  Player turn() const { return std::popcount(taken_) % 2; }

  unsigned taken_ = 0;
};

const Registration kRegistration({.name = "Strip",
                                  .make = [](GameRequest&) -> Game {
                                    return {{.name = "Strip", .max_actions = 9, .max_plies = 6},
                                            Strip(),
                                            {.planes = {.width = 9, .height = 1, .bit_planes = 2}}};
                                  },
                                  .contract = 1});

}  // namespace
}  // namespace polygames
