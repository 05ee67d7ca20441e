// The line between the true state of a game that hides information, and those who decide in it.
#pragma once

#include <optional>
#include <vector>

#include "cpp/evaluator/evaluator.h"
#include "games/core/playthrough.h"

namespace polygames {

// What a seat is shown when a player is to move, or at the end.
struct Sighting {
  explicit Sighting(const PlaneShape& view) : planes(view) {}

  void take(const State& state, Player seat);
  uint64_t hash() const { return hash_of(planes.hash(), legal, mover); }
  bool operator==(const Sighting&) const = default;

  Player mover = kNobody;
  uint64_t legal = 0;  // a hash of the seat's legal moves, if it is the mover
  Planes planes;
};

// All that a seat knows. It holds no state, so what is given only this cannot cheat.
struct SeatView {
  const Game& game;
  Player seat;
  std::vector<Sighting> sightings{};
  Keys own_moves{};  // after each sighting but the last, if the seat was then to move

  // On its turn.
  Actions actions{};
  Keys keys{};
  NetworkInput input{Planes(), {}};
};

// Follows the true game, and passes on what one seat sees of it.
class Witness {
 public:
  // The game and the encoder must outlive it. With no encoder, the view has no `input`.
  Witness(const Game& game, Player seat, const Encoder* encoder = nullptr);

  const SeatView& view() const { return view_; }
  const Actions& followed() const { return followed_; }

  void observe(Action action);
  // The line must go on from what it has followed.
  const SeatView& follow(const Playthrough& line);

 private:
  void look();

  const Encoder* encoder_;
  Position position_;
  Actions followed_;
  SeatView view_;
};

}  // namespace polygames
