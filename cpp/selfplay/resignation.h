#pragma once

#include <atomic>
#include <deque>
#include <limits>
#include <mutex>

#include "cpp/selfplay/record.h"

namespace polygames {

struct ResignationCounts {
  uint64_t games = 0;
  uint64_t resigned = 0;
  uint64_t checked = 0;  // would have been resigned, but were played out
  uint64_t wrong = 0;    // of those, the ones that the resigning player did not lose
};

// Ends self-play games of two players once their result is no longer in doubt. Some are played out
// all the same, and those set the threshold, as in AlphaGo Zero. Any thread may call it.
class Resignation {
 public:
  // Of all games, about `false_share` at most are resigned wrongly. With 0 none is resigned.
  explicit Resignation(double false_share) : false_share_(false_share) {}

  // For a new game.
  bool is_allowed(Rng& rng) const;
  // After the record's last step.
  bool is_due(const GameRecord& record) const;

  void count_allowed(bool resigned);
  void count_played_out(const GameRecord& record);
  ResignationCounts counts() const;

 private:
  double false_share_;
  std::atomic<float> threshold_ = std::numeric_limits<float>::infinity();

  mutable std::mutex mutex_;
  std::deque<float> false_leads_;  // by game: the greatest lead of a player who did not win
  ResignationCounts counts_;
};

}  // namespace polygames
