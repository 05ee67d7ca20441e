#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "cpp/selfplay/record.h"

namespace polygames {

struct ReplayParams {
  // The window holds the newest `window_share` of all positions ever added, within these bounds.
  size_t least_window = 8000;
  size_t capacity = 1'000'000;
  double window_share = 1.0 / 3;
  // A value target is this much of the next position's target, and the rest its own search value.
  float value_lambda = 0.8f;
  // Batches are then whole games, unturned, and those that have not been drawn come first.
  bool is_on_policy = false;
};

struct StoredGame {
  GameRecord record;
  std::vector<float> value_targets;  // for each step

  static std::shared_ptr<const StoredGame> of(const RecordShape& shape, GameRecord record,
                                              float value_lambda);
  size_t bytes() const;
};

using StoredGames = std::vector<std::shared_ptr<const StoredGame>>;

// A position in the buffer. It stays valid after the buffer has dropped its game.
struct Draw {
  std::shared_ptr<const StoredGame> game;
  uint32_t step;
  uint32_t symmetry;

  const GameRecord& record() const { return game->record; }
  Player mover() const { return record().steps[step].mover; }
};

// The newest games, from which positions are drawn at random, and new ones first. Any thread may
// call it; the lock is held only to move pointers.
class ReplayBuffer {
 public:
  // `added_before` counts the positions of earlier runs that will not be added again.
  ReplayBuffer(RecordShape shape, size_t symmetries, ReplayParams params, uint64_t seed,
               uint64_t added_before = 0);

  void add(GameRecord record);

  // Each with a random symmetry, unless it is on policy. Throws if the buffer is empty.
  std::vector<Draw> draw(size_t count);
  // As draw, but it does not count as training on them. None if the buffer is empty.
  std::vector<Draw> peek(size_t count);
  // Up to `count` positions of the newest games that nothing has been drawn from.
  std::vector<Draw> fresh(size_t count) const;

  StoredGames snapshot() const;

  size_t size() const;
  uint64_t added() const;
  // The most legal moves in any position so far.
  size_t most_moves() const;
  // The memory that the positions take.
  size_t bytes() const;

 private:
  struct Slot {
    std::shared_ptr<const StoredGame> game;
    uint64_t first_position;  // among all that were ever added
  };

  std::vector<Draw> choose(size_t count, bool training);
  std::vector<Draw> choose_games(size_t count);
  size_t window() const;

  RecordShape shape_;
  int symmetries_;
  ReplayParams params_;

  mutable std::mutex mutex_;
  Rng rng_;
  std::deque<Slot> games_;
  std::deque<uint32_t> game_of_position_;  // serial numbers, which may wrap around
  std::deque<bool> is_drawn_;              // of each position
  uint32_t oldest_serial_ = 0;
  uint64_t added_;
  // On policy: the first position that has not been drawn, among all that were ever added.
  uint64_t next_position_ = 0;
  size_t bytes_ = 0;
  size_t most_moves_ = 0;
};

}  // namespace polygames
