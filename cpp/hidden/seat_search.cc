#include "cpp/hidden/seat_search.h"

namespace polygames {
namespace {

constexpr size_t kMostWorlds = 128;
constexpr double kGatheringShare = 0.5;  // of a limit in seconds, once there is a world

}  // namespace

void SeatSearch::begin(Budget budget) {
  budget_ = budget;
  began_ = std::chrono::steady_clock::now();
  phase_ = Phase::kPreparing;
  log_weights_.clear();
  beliefs_.begin();
  result_ = {};
  result_.mover = view_.seat;
  const float even = 1 / static_cast<float>(view_.actions.size());
  for (const Action action : view_.actions) {
    result_.candidates.push_back({.action = action, .policy = even, .prior = even});
  }
}

bool SeatSearch::advance(Batcher& batcher) {
  if (phase_ == Phase::kPreparing) {
    if (prepare(batcher)) return true;
    const bool is_forced = view_.actions.size() == 1 && !budget_.values_forced_moves;
    if (budget_.simulations == 0 || is_forced) return false;
    phase_ = Phase::kGathering;
  }
  if (phase_ == Phase::kGathering) {
    if (gather()) return true;
    if (log_weights_.empty()) return false;
    posterior_ = Posterior(log_weights_, beliefs_.is_exhaustive(), rng_);
    phase_ = Phase::kSimulating;
  }
  const size_t number = posterior_.draw();
  simulate(number, beliefs_.worlds()[beliefs_.distinct()[number]]);
  if (std::cmp_less(result_.simulations, budget_.simulations) && !has_used(1)) return true;
  conclude();
  return false;
}

bool SeatSearch::gather() {
  if (has_used(log_weights_.empty() ? 1 : kGatheringShare) ||
      !beliefs_.gather(std::min(worlds_for(budget_.simulations), kMostWorlds))) {
    return false;
  }
  if (beliefs_.distinct().size() > log_weights_.size()) {
    const World& world = beliefs_.worlds().back();
    log_weights_.push_back(log_odds_of(world) + weigh(world));
  }
  return true;
}

bool SeatSearch::has_used(double share_of_time) const {
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - began_;
  return budget_.seconds > 0 && spent.count() >= share_of_time * budget_.seconds;
}

}  // namespace polygames
