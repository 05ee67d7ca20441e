#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpp/play/bot.h"

namespace polygames {

struct Outcome {
  std::vector<std::string> moves;  // the opening's included
  std::vector<float> returns;      // by seat
  std::optional<Player> forfeit_seat;
  std::string remark;  // why that seat forfeited, or that a player resigned
};

// Plays one game out, in matches and in self-play alike.
class GameLoop {
 public:
  // A bot may take several seats. The bots, and the generator for chance, must outlive it.
  GameLoop(const Playthrough& opening, std::vector<Bot*> seats, Rng& chance)
      : game_(opening), seats_(std::move(seats)), chance_(chance) {}

  // Plays on until a bot awaits an evaluation. False when the game is over.
  bool advance(Batcher& batcher);
  // Plays a move that no bot has chosen.
  void apply(Action action);
  // Ends it where it stands, or after the move that is being decided.
  void abandon() { concession_.emplace(); }

  const Playthrough& game() const { return game_; }
  Outcome outcome() const;

 private:
  Playthrough game_;
  std::vector<Bot*> seats_;
  Rng& chance_;
  std::optional<Concession> concession_;  // by the player to move
  Actions scratch_;
};

}  // namespace polygames
