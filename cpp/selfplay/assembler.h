#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "cpp/play/thread_group.h"
#include "cpp/selfplay/actor.h"
#include "cpp/selfplay/batch.h"
#include "cpp/selfplay/replay_buffer.h"
#include "cpp/selfplay/throttle.h"

namespace polygames {

struct AssemblerParams {
  int actors = 1;  // with none, all games come through add_games
  // No threads: the one actor plays inside wait_for_batch, so a seed always gives the same games.
  bool lockstep = false;
  int simulations = 32;  // with none, moves come from the policy, which learns from their results
  SelfPlayParams self_play;
  ReplayParams replay;
  size_t warmup = 1000;  // positions, before the learner may sample
  double sample_ratio = 2;
  double slack = 1000;      // in samples: see Throttle
  double league_share = 0;  // of the games, against the models of add_tournament_model
  TargetCounts targets{{"policy", 1}, {"value", 1}};
  uint64_t seed = 0;
  // A resumed run's positions that will not be restored. The window grows on from there.
  uint64_t added_before = 0;
  bool outbox = false;  // also keeps each game for take_games, as a worker does
};

// Totals since this assembler was made.
struct SelfPlayStats {
  uint64_t simulations = 0;
  uint64_t queries = 0;
  uint64_t cache_hits = 0;
  uint64_t positions = 0;  // that its own actors have recorded, in the games in play too
  uint64_t games = 0;
  uint64_t plies = 0;
  uint64_t draws = 0;
  uint64_t cut_off = 0;                       // of its own actors' games, at the ply limit
  std::array<double, kMaxPlayers> returns{};  // by seat
  std::array<uint64_t, kMaxPlayers> wins{};   // games in which the seat's return was positive
  ResignationCounts resignation;              // of its own actors' games
  double actors_held_seconds = 0;

  void count_game(size_t length, const Returns& result);
};

// The learner's one handle on self-play: actors fill the replay buffer, and the learner samples
// from it and sends back weights. An exception in an actor stops them all, and is thrown again by
// wait_for_batch and sample.
class ChannelAssembler {
 public:
  ChannelAssembler(std::shared_ptr<Model> model, const AssemblerParams& params);

  const Model& model() const { return *model_; }

  // Adds games from serialize_games(). They count towards the warm-up. Of every `parts` games
  // it takes one, so that several learners can share them out.
  void restore(std::string_view bytes, size_t part = 0, size_t parts = 1);
  // The model needs weights first.
  void start();
  // Stops the actors; games that they had not finished are lost.
  void close() { threads_.join(); }
  // Stops them, and keeps the positions of those games.
  void deliver_unfinished();
  bool is_warm() const { return throttle_.has_started(); }
  void rethrow_failure() { threads_.rethrow_failure(); }

  // Whether the throttle grants a batch of this size within the time.
  bool wait_for_batch(size_t size, Seconds timeout);
  // Does not wait.
  Batch sample(size_t size);
  PackedBatch sample_packed(size_t size);
  // Up to `size` positions that have not been trained on. They do not count as sampled.
  Batch sample_fresh(size_t size) const;

  void update_model(std::string_view weights_blob);
  void set_simulations(int simulations);
  void set_exploration(float share);
  // An opponent that has its weights already: see League::add.
  void add_tournament_model(std::string name, std::shared_ptr<Model> model, double elo);

  // Adds games that were played elsewhere, all of them or none, and returns their positions.
  size_t add_games(std::string_view bytes);
  // Whether actors, here or elsewhere, should wait for the learner.
  bool is_holding() const { return throttle_.is_holding(); }

  // The oldest games of the outbox and their number: as many as fit, and one even if it does not.
  std::pair<std::string, size_t> take_games(size_t most_bytes);
  void pause(bool paused) { throttle_.pause(paused); }

  const ReplayBuffer& buffer() const { return buffer_; }
  const League& league() const { return league_; }
  uint64_t num_sampled() const { return sampled_; }
  SelfPlayStats stats() const;

 private:
  std::vector<GameRecord> parse_games(std::string_view bytes) const;
  std::vector<Draw> draw(size_t size);
  void receive(GameRecord record, bool first);
  void start_throttle_if_warm();
  SampleReader reader() const { return {*model_->game(), model_->encoder()->info()}; }

  std::shared_ptr<Model> model_;
  AssemblerParams params_;
  ReplayBuffer buffer_;
  Targets targets_;
  Throttle throttle_;
  League league_;
  Resignation resignation_;
  ActorControls controls_;
  std::atomic<uint64_t> sampled_ = 0;

  mutable std::mutex mutex_;  // for the next three
  SelfPlayStats stats_;
  std::deque<std::string> outbox_;
  // Short games finish first, so a new run's warm-up also waits for most of the first to begin.
  int first_games_left_;

  std::mutex lockstep_mutex_;
  std::atomic<bool> started_ = false;
  std::vector<std::unique_ptr<Actor>> actors_;
  ThreadGroup threads_;  // last, so that the threads end before anything that they use
};

std::string serialize_games(std::span<const std::shared_ptr<const StoredGame>> games);

}  // namespace polygames
