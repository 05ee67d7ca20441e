#include "cpp/hidden/seat_view.h"

namespace polygames {

void Sighting::take(const State& state, Player seat) {
  thread_local Actions actions;
  mover = state.player();
  legal = 0;
  planes.clear();
  state.look(seat, planes);
  if (mover != seat) return;
  state.legal_actions(actions);
  for (const Action action : actions) legal += mix(state.key(action) + 1);
}

Witness::Witness(const Game& game, Player seat, const Encoder* encoder)
    : encoder_(encoder),
      position_(game.start(), encoder != nullptr ? encoder->info().history : 0),
      view_{game, seat} {
  if (encoder != nullptr) view_.input.planes = Planes(encoder->info().planes);
  look();
}

void Witness::observe(Action action) {
  const State& state = position_.state();
  if (state.player() >= 0) {
    view_.own_moves.push_back(state.player() == view_.seat ? state.key(action) : 0);
  }
  position_.apply(followed_.emplace_back(action));
  look();
}

void Witness::look() {
  if (position_.state().player() == kChance) return;
  view_.sightings.emplace_back(view_.game.info().view).take(position_.state(), view_.seat);
}

const SeatView& Witness::follow(const Playthrough& line) {
  for (const Action action : std::span(line.actions()).subspan(followed_.size())) observe(action);
  const State& state = position_.state();
  if (state.player() != view_.seat) return view_;
  state.legal_actions(view_.actions);
  view_.keys.clear();
  for (const Action action : view_.actions) view_.keys.push_back(state.key(action));
  if (encoder_ != nullptr) view_.input.encode(*encoder_, position_, view_.actions);
  return view_;
}

}  // namespace polygames
