#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace polygames {

using Seconds = std::chrono::duration<double>;

// Holds the samples drawn for each position added at a ratio, both ways: the learner waits when it
// is more than `slack` samples ahead, and the actors when it is more than that behind. Any batch is
// granted while the actors wait, so the two sides never wait at once.
class Throttle {
 public:
  // A ratio of zero holds nobody back.
  Throttle(double ratio, double slack) : ratio_(ratio), slack_(slack) {}

  // Ends the warm-up, during which the learner waits and nothing is counted.
  void start();
  // Ends every wait, now and later.
  bool has_started() const;
  void close();

  // Holds the actors back whatever the counts say.
  void pause(bool paused);
  bool is_holding() const { return holding_; }

  void count_added(size_t positions);
  void count_sampled(size_t samples);

  // For actors: false once closed. It takes no lock unless they must wait.
  bool wait_to_play();
  // For the learner: false if the time ran out or the throttle is closed.
  bool wait_to_sample(size_t samples, Seconds timeout);

  // How long the actors have been held back in all.
  Seconds actors_held() const;

 private:
  using Clock = std::chrono::steady_clock;

  void add_credit(double samples);
  void update_hold();

  const double ratio_;
  const double slack_;
  mutable std::mutex mutex_;
  std::condition_variable actors_;
  std::condition_variable learner_;
  double credit_ = 0;  // the samples that the learner is owed
  bool started_ = false;
  bool paused_ = false;
  std::atomic<bool> holding_ = false;
  std::atomic<bool> closed_ = false;
  Clock::time_point held_since_;
  Seconds held_{0};
};

}  // namespace polygames
