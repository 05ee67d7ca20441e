#pragma once

#include <vector>

#include "games/core/state.h"

namespace polygames {

// What each seat remembers, for its network: how every number of its view last changed, and when.
class Memory {
 public:
  // Each of so many seats looks at the state.
  void add(const State& state, int seats, const PlaneShape& view);

  // Calls `visit(plane, cell, change)` for each that has ever changed, as Planes::for_each_value
  // does. A change fades to a half with age.
  template <class Visit>
  void for_each_change(Player seat, const PlaneShape& view, Visit visit) const {
    const int cells = view.cells();
    if (seats_.empty()) return;
    for (const Trace& trace : seats_[seat]) {
      visit(trace.index / cells, trace.index % cells, trace.change * fading(looks_ - trace.look));
    }
  }

 private:
  struct Trace {
    int index;  // plane x cells + cell
    int look;   // at which it last changed
    float value;
    float change;
  };

  static float fading(int age) { return 0.5f + 2.0f / static_cast<float>(4 + age); }

  std::vector<std::vector<Trace>> seats_;
  int looks_ = 0;
};

}  // namespace polygames
