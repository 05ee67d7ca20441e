#pragma once

#include <concepts>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "games/core/encoder.h"
#include "games/core/state.h"

namespace polygames {

using GameOptions = std::map<std::string, std::string>;

// Where a game came from. Whatever loads it fills this in.
struct Origin {
  std::string family;
  GameOptions options;  // defaults included
  // Of a user's own game: the name of its file, and a digest of its code.
  std::string file;
  std::string digest;
};

// Another game of the same family, by its name or by the options that differ. Empty for none.
struct Variant {
  std::string name{};
  GameOptions options{};
};

// The side of the board to learn on before one of this side: 0.8 of it, or 0 if that is under 5.
constexpr int easier_side(int side) { return side * 4 / 5 < 5 ? 0 : side * 4 / 5; }
// As in Hex7pie, or Breakthrough_6_6. A size of 0, or a board too small for another, gives none.
Variant of_size(const std::string& family, int size, const std::string& suffix = "");
Variant smaller_board(const std::string& family, int width, int height);

struct GameInfo {
  std::string name{};  // the one spelling that all names of this game lead to
  int version = 1;     // of the rules and of the numbering of actions
  int players = 2;
  bool zero_sum = true;
  int max_actions = 0;     // the most moves or listed outcomes in any position
  int max_plies = 0;       // the longest game, chance outcomes included
  bool cyclic = false;     // play could go on past max_plies, where it is cut off with zero returns
  bool in_python = false;  // its rules run in the interpreter, on one thread at a time
  bool costly_moves = false;  // to try all of a position's costs more than to evaluate it
  Origin origin{};
  std::vector<int> teams{};          // each seat's, from 0; if empty, each seat plays for itself
  Variant easier{};                  // to learn first: on a smaller board, or in shorter games
  std::vector<std::string> seats{};  // their names; if empty, those of their colours
  bool hides_information = false;    // from some player; a simultaneous move is a hidden one
  PlaneShape view{};                 // if so, the planes of State::look
  Keys things{};                     // and the card or the like that each of them shows, or 0

  // One player's gain is the other's loss, so a value is a win, a draw or a loss.
  bool is_two_player_zero_sum() const { return players == 2 && zero_sum; }
};

// All that is fixed about a game. Shared between threads.
class Game {
 public:
  // For a state class that is its own encoder: see OwnEncoder.
  template <std::derived_from<State> Rules>
  Game(GameInfo info, const Rules& start, EncoderInfo encoder)
      : Game(std::move(info), start.clone(),
             {std::make_shared<OwnEncoder<Rules>>(std::move(encoder))}) {}

  // The first encoder is the default. The others keep older networks playing.
  Game(GameInfo info, std::unique_ptr<State> start,
       std::vector<std::shared_ptr<const Encoder>> encoders);

  const GameInfo& info() const { return info_; }
  const State& start() const { return *start_; }
  const std::vector<std::shared_ptr<const Encoder>>& encoders() const { return encoders_; }

  // If it hides information: what the critic reads in training, beside the mover's own planes.
  const Encoder* secrets() const { return secrets_.get(); }
  void set_secrets(std::shared_ptr<const Encoder> secrets) { secrets_ = std::move(secrets); }

  // Throws std::invalid_argument unless the encoder is one of these, or is made from one.
  void require_own(const Encoder& encoder) const;

  void set_origin(Origin origin) { info_.origin = std::move(origin); }

 private:
  GameInfo info_;
  std::unique_ptr<State> start_;
  std::vector<std::shared_ptr<const Encoder>> encoders_;
  std::shared_ptr<const Encoder> secrets_;
};

}  // namespace polygames
