// Makes up histories that fit a seat's view, from that view and the rules alone.
#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "cpp/hidden/seat_view.h"

namespace polygames {

// What leads to a sighting: a move, except before the first, and then chance's outcomes.
struct Turn {
  Keys keys;
  Actions actions;
  double log_odds = 0;  // of its outcomes
  std::shared_ptr<const State> after;
};

// A history. It fits as many of the seat's sightings as it has turns.
using World = std::vector<Turn>;

// Extends a world turn by turn. Where no move fits, it repairs the past by a local search: it
// exchanges two earlier choices, most often a card that was seen for one that the world shows in
// its place, and keeps the change if all earlier sightings still fit.
class WorldFitter {
 public:
  // The view may grow, and must outlive it.
  WorldFitter(const SeatView& view, uint64_t seed);

  // Works on a world for a moment. True once it fits all. Until then it must be given no other.
  bool advance(World& world);
  // The plies that it has played, in all.
  uint64_t effort() const { return effort_; }

 private:
  struct Site {
    size_t turn;
    size_t index;
  };
  // Where one of the two is not to be had, the other takes its place.
  struct Exchange {
    Key a = 0;
    Key b = 0;
  };
  // How a turn's result differs from its sighting.
  struct Misfit {
    int size = 0;
    Keys missing{};
    Keys extra{};
  };

  void repair(World& world);
  size_t mutate(World& trial, Exchange& exchange);
  Misfit try_last_turn(World& world, Exchange exchange);
  bool play(World& world, size_t turn, Exchange exchange);
  int place_of(Key wanted, std::span<const Key> keys, Exchange exchange);
  Misfit compare(size_t turn) const;
  Site random_site(const World& world);
  std::optional<Site> site_of(Key key, const World& world);
  void settle(World& world);
  const State& before(const World& world, size_t turn) const;

  const SeatView& view_;
  Rng rng_;
  uint64_t effort_ = 0;
  Sighting seen_;                  // after the turn that was last played
  std::vector<Keys> examples_;     // for each turn, the first keys that were found to fit
  std::unordered_set<Key> shown_;  // to the seat, and so seldom worth changing

  // Of the world under repair. Its last turn is then the one that does not fit.
  World draft_;
  Misfit misfit_;
  std::vector<Site> sites_;  // its choices that may change, oldest first
  int tries_ = 0;
  bool has_improved_ = true;
};

}  // namespace polygames
