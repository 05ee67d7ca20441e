#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "games/core/game.h"

namespace polygames {

// A game with its moves so far, driven by name and checked at every step: what people's programs
// hold. Mistakes throw UserError and change nothing.
class Playthrough {
 public:
  // From the opening position, or from the one that `text` describes.
  explicit Playthrough(std::shared_ptr<const Game> game, std::string_view text = {});
  Playthrough(const Playthrough& other);
  Playthrough& operator=(const Playthrough&) = delete;

  const Game& game() const { return *game_; }
  const State& state() const { return *state_; }
  const State& start() const { return *start_; }
  const std::string& start_text() const { return start_text_; }
  const Actions& actions() const { return actions_; }

  // From the same start, with no move.
  Playthrough rewound() const { return Playthrough(game_, start_text_); }

  std::vector<std::string> legal_moves() const;
  // In a game that hides information the move may be sealed.
  void play(std::string_view move);
  // `action` must be legal.
  void apply(Action action);

  // Throws UserError unless a player is to move.
  void require_player() const;

  // The names of the moves played.
  std::vector<std::string> moves() const;
  // Each of them sealed: see sealed_move.h.
  std::vector<std::string> sealed_moves(uint64_t seed) const;
  Position position(int history) const;

 private:
  std::shared_ptr<const Game> game_;
  std::shared_ptr<const State> start_;
  std::string start_text_;
  std::unique_ptr<State> state_;
  Actions actions_;
};

}  // namespace polygames
