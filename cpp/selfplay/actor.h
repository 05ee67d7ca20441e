#pragma once

#include <atomic>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "cpp/play/search_driver.h"
#include "cpp/selfplay/league.h"
#include "cpp/selfplay/record.h"
#include "cpp/selfplay/resignation.h"

namespace polygames {

struct SelfPlayParams {
  SearchParams search{.explore = true};
  // It keeps about so many leaves under way, from as few games as will do: those end the sooner.
  int leaves_per_actor = 1;
  // It begins with at most so many, and adds more as each ends. Thousands would all be slow.
  int first_games = std::numeric_limits<int>::max();
  int random_plies = 0;        // each game opens with up to this many random moves, not trained on
  int sampled_plies = 0;       // for which moves are drawn from the search's policy
  int rewinds = 0;             // times that a game is played again from its last misjudged position
  bool varies_budget = false;  // each move gets from a quarter of the simulations to 7/4 of them
  double fast_moves = 0;       // the share that are searched lightly, and not recorded
  float inner_nodes = 0;       // of each alpha-beta search, that are trained on
  double false_resignations = 0;  // see Resignation
  bool finishes_resigned = true;  // by the policy alone, as a game's last position may be a target
  std::vector<int> teams;         // each seat's, in the league; if empty, each plays for itself
};

// What the learner may change at any moment.
struct ActorControls {
  std::atomic<int> simulations = 0;
  std::atomic<float> exploration = 0;    // where information is hidden: see PolicyGame
  std::atomic<bool> adds_games = false;  // once the first have ended, which more would hold up
  std::atomic<bool> is_closing = false;
};

// Written by one actor and read by anyone, on a cache line of its own.
struct alignas(64) ActorCounts {
  std::atomic<uint64_t> simulations = 0;
  std::atomic<uint64_t> queries = 0;
  std::atomic<uint64_t> cache_hits = 0;
  std::atomic<uint64_t> positions = 0;  // recorded, in the games in play too
  std::atomic<uint64_t> cut_off = 0;    // games, at the ply limit
};

// Plays several games at once, so that their queries share a batch.
class Actor {
 public:
  // `first` marks the first of the games that it plays at once.
  using Deliver = std::function<void(GameRecord record, bool first)>;

  // All that it is given by reference must outlive it.
  Actor(Model& model, const League& league, Resignation& resignation, SelfPlayParams params,
        const ActorControls& controls, uint64_t seed, Deliver deliver);
  ~Actor();

  // Takes each game to its next evaluation, or to its end.
  void step();
  // Delivers each game in play as it stands. The search's last value takes the place of its result.
  void deliver_unfinished();

  const ActorCounts& counts() const { return counts_; }

 private:
  class ExploringBot;
  class Slot;
  class SearchSlot;
  class PolicySlot;

  Model& model_;
  const League& league_;
  Resignation& resignation_;
  SelfPlayParams params_;
  const ActorControls& controls_;
  Deliver deliver_;
  Batcher batcher_{[this] { return controls_.is_closing.load(); }};
  std::vector<std::unique_ptr<Slot>> slots_;
  size_t active_slots_;       // the first so many
  double leaves_a_game_ = 1;  // in a step, lately
  ActorCounts counts_;
};

}  // namespace polygames
