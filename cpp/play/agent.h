#pragma once

#include <functional>
#include <memory>
#include <string>
#include <variant>

#include "cpp/play/bot.h"

namespace polygames {

// A way to choose moves, which gives each game a bot of its own. Any thread may call it.
class Agent {
 public:
  virtual ~Agent() = default;

  // Throws UserError if it cannot play that game. The agent must outlive the bot.
  virtual std::unique_ptr<Bot> new_bot(const Playthrough& opening, uint64_t seed) const = 0;
};

// A search, with a network or with random playouts. The game and the model decide which kind.
class SearchAgent final : public Agent {
 public:
  // With a `temperature` it draws its moves: see sample_candidate.
  SearchAgent(std::shared_ptr<Model> model, SearchParams search, Budget budget,
              float temperature = 0);

  std::unique_ptr<Bot> new_bot(const Playthrough& opening, uint64_t seed) const override {
    return make_bot(opening, budget_, seed);
  }
  // It searches forced moves too, for their values.
  std::unique_ptr<AnalysingBot> new_analyst(const Playthrough& opening, uint64_t seed) const;

 private:
  std::unique_ptr<AnalysingBot> make_bot(const Playthrough& opening, Budget budget,
                                         uint64_t seed) const;

  std::shared_ptr<Model> model_;
  SearchParams search_;
  Budget budget_;
  float temperature_;
};

// Other code's player, such as an outside engine. Its game's thread waits while it chooses.
class ExternalAgent final : public Agent {
 public:
  // From the game so far to a move's name. Where information is hidden, it is given a game that
  // has been made up to fit its view.
  using ChooseMove = std::function<std::variant<std::string, Concession>(Playthrough)>;

  // `new_game` is called for each game, on the thread that will play it.
  explicit ExternalAgent(std::function<ChooseMove()> new_game) : new_game_(std::move(new_game)) {}

  std::unique_ptr<Bot> new_bot(const Playthrough& opening, uint64_t seed) const override;

 private:
  std::function<ChooseMove()> new_game_;
};

}  // namespace polygames
