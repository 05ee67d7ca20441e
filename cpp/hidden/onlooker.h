#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cpp/hidden/beliefs.h"

namespace polygames {

// Tells a seat the moves and outcomes that it can know: those on which several worlds agree, each
// made up from its view. So the rules need not say which are public, and no secret can slip out.
class Onlooker {
 public:
  Onlooker(std::shared_ptr<const Game> game, Player seat) : game_(std::move(game)), seat_(seat) {}

  Player seat() const { return seat_; }
  // A name for each ply, which is empty if the seat does not know it. It is quickest for a line
  // that goes on from the last.
  std::vector<std::string> names(const Playthrough& line);

 private:
  void name_last_turn(size_t plies);

  std::shared_ptr<const Game> game_;
  Player seat_;
  std::unique_ptr<Witness> witness_;
  std::unique_ptr<Beliefs> beliefs_;
  bool is_lost_ = false;
  std::vector<std::string> names_;  // up to the last sighting
};

// As the seat last saw it: nothing is seen while chance moves.
Board board_seen_by(const Playthrough& line, Player seat);

}  // namespace polygames
