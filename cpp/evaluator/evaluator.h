#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "cpp/network/weights.h"
#include "cpp/search/search.h"
#include "games/core/game.h"

namespace polygames {

// All that a network is told about a position.
struct NetworkInput {
  Planes planes;
  // The logit of each legal action or, with EncoderInfo::move_terms, each of their terms once.
  std::vector<Logit> legal;
  std::vector<Logit> terms{};  // then each action's, as places in `legal`

  void encode(const Encoder& encoder, const Position& position, const Actions& actions);
  // Turns a number for each of `legal` into one for each action.
  void sum_terms(const EncoderInfo& encoder, std::vector<float>& logits) const;
};

// A leaf on its way through an evaluator, which fills in `logits`, and `value` counted from the
// mover. It may use up `position`, and turn `input` by a symmetry.
struct Query : Leaf {
  using Leaf::Leaf;

  NetworkInput input;  // empty for a model with no encoder
  Rng rng{0};          // for evaluators that need chance
  bool cached = false;
  // The mover, if `input` has been given in place of a position.
  Player encoded_for = kNobody;
};

// One thread's way to ask a model.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // The queries have their answers after `finish`, and must last until then. In between, the
  // thread may begin other evaluators, so that several models share a device.
  virtual void begin(std::span<Query* const> queries) = 0;
  virtual void finish() {}
  // In place of `finish`: lets go of the queries, answered or not.
  virtual void abandon() noexcept {}

  void evaluate(std::span<Query* const> queries) {
    begin(queries);
    finish();
  }
};

// A source of policies and values, shared between threads. It must outlive its evaluators.
class Model {
 public:
  Model(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder);
  virtual ~Model() = default;

  const std::shared_ptr<const Game>& game() const { return game_; }
  // Null if it reads the state itself.
  const Encoder* encoder() const { return encoder_.get(); }
  int history() const { return encoder_ ? encoder_->info().history : 0; }

  // Throws UserError unless this is the game that it plays.
  void require_game(const Game& game) const;

  virtual std::unique_ptr<Evaluator> new_evaluator() = 0;

  // Every evaluation that begins after this returns uses the new weights. `samples` are typical
  // inputs, if there are any yet.
  void update(network::Weights weights, std::span<const NetworkInput> samples) {
    load(std::move(weights), samples);
    version_.fetch_add(1, std::memory_order_release);
  }
  // How many times it has been updated.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }

 protected:
  Model(const Model& other) : game_(other.game_), encoder_(other.encoder_) {}

 private:
  virtual void load(network::Weights weights, std::span<const NetworkInput> samples) = 0;

  std::shared_ptr<const Game> game_;
  std::shared_ptr<const Encoder> encoder_;
  std::atomic<uint64_t> version_ = 0;
};

// In place.
std::span<const float> softmax(std::vector<float>& logits);

// Reads the value_outputs() numbers of a network's value head. Counted from the mover.
Value value_from_outputs(const GameInfo& game, const float* outputs);

}  // namespace polygames
