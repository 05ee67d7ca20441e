#include "games/core/memory.h"

#include <utility>

namespace polygames {

void Memory::add(const State& state, int seats, const PlaneShape& view) {
  thread_local Planes planes;
  thread_local std::vector<float> values;  // by index; all zero between calls
  if (planes.shape() != view) planes = Planes(view);
  values.resize(static_cast<size_t>(view.channels()) * view.cells());
  seats_.resize(seats);
  ++looks_;
  for (Player seat = 0; std::vector<Trace>& traces : seats_) {
    planes.clear();
    state.look(seat++, planes);
    const auto index_of = [&](int plane, int cell) { return plane * view.cells() + cell; };
    size_t unknown = 0;
    planes.for_each_value([&](int plane, int cell, float value) {
      values[index_of(plane, cell)] = value;
      ++unknown;
    });
    for (Trace& trace : traces) {
      const float value = std::exchange(values[trace.index], 0);
      unknown -= value != 0 ? 1 : 0;
      if (value != trace.value) trace = {trace.index, looks_, value, value - trace.value};
    }
    if (unknown == 0) continue;
    planes.for_each_value([&](int plane, int cell, float value) {
      const int index = index_of(plane, cell);
      if (std::exchange(values[index], 0) != 0) traces.push_back({index, looks_, value, value});
    });
  }
}

}  // namespace polygames
