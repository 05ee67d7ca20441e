#include "cpp/selfplay/throttle.h"

namespace polygames {

void Throttle::start() {
  const std::scoped_lock lock(mutex_);
  started_ = true;
  learner_.notify_all();
}

bool Throttle::has_started() const {
  const std::scoped_lock lock(mutex_);
  return started_;
}

void Throttle::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  actors_.notify_all();
  learner_.notify_all();
}

void Throttle::count_added(size_t positions) {
  add_credit(ratio_ * static_cast<double>(positions));
  learner_.notify_all();
}

void Throttle::count_sampled(size_t samples) { add_credit(-static_cast<double>(samples)); }

void Throttle::add_credit(double samples) {
  const std::scoped_lock lock(mutex_);
  if (!started_ || ratio_ == 0) return;
  credit_ += samples;
  update_hold();
}

void Throttle::pause(bool paused) {
  const std::scoped_lock lock(mutex_);
  paused_ = paused;
  update_hold();
}

void Throttle::update_hold() {
  const bool hold = paused_ || credit_ > slack_;
  if (hold == holding_) return;
  holding_ = hold;
  if (hold) {
    held_since_ = Clock::now();
  } else {
    held_ += Clock::now() - held_since_;
    actors_.notify_all();
  }
}

bool Throttle::wait_to_play() {
  if (holding_) {
    std::unique_lock lock(mutex_);
    actors_.wait(lock, [&] { return !holding_ || closed_; });
  }
  return !closed_;
}

bool Throttle::wait_to_sample(size_t samples, Seconds timeout) {
  const auto granted = [&] {
    return started_ &&
           (ratio_ == 0 || holding_ || static_cast<double>(samples) <= credit_ + slack_);
  };
  std::unique_lock lock(mutex_);
  if (timeout > Seconds::zero()) {
    learner_.wait_for(lock, timeout, [&] { return granted() || closed_; });
  }
  return granted() && !closed_;
}

Seconds Throttle::actors_held() const {
  const std::scoped_lock lock(mutex_);
  return held_ + (holding_ ? Clock::now() - held_since_ : Clock::duration::zero());
}

}  // namespace polygames
