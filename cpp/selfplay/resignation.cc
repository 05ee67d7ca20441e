#include "cpp/selfplay/resignation.h"

#include <algorithm>
#include <vector>

namespace polygames {
namespace {

constexpr int kPlayers = 2;
constexpr double kPlayedOutShare = 0.1;
constexpr size_t kAgreeingSteps = 3;  // so that the searches of both players have a say
// An untrained network's values are all small, and seldom false only because they are seldom met.
constexpr float kLeastThreshold = 0.8f;
// The played-out games that the threshold rests on.
constexpr size_t kLeastGames = 40;
constexpr size_t kMostGames = 200;

// The least of a seat's values in the last few of the first `steps` steps.
float lead(const GameRecord& record, size_t steps, Player seat) {
  if (steps < kAgreeingSteps) return -1;
  float least = 1;
  for (size_t step = steps - kAgreeingSteps; step < steps; ++step) {
    least = std::min(least, stored_value(kPlayers, record.values, step).returns[seat]);
  }
  return least;
}

}  // namespace

bool Resignation::is_allowed(Rng& rng) const {
  return false_share_ > 0 && rng.uniform() > kPlayedOutShare && threshold_ < 1;
}

bool Resignation::is_due(const GameRecord& record) const {
  const size_t steps = record.steps.size();
  return std::max(lead(record, steps, 0), lead(record, steps, 1)) > threshold_;
}

void Resignation::count_allowed(bool resigned) {
  const std::scoped_lock lock(mutex_);
  ++counts_.games;
  counts_.resigned += resigned ? 1 : 0;
}

void Resignation::count_played_out(const GameRecord& record) {
  if (false_share_ == 0) return;
  float false_lead = kLeastThreshold;
  Player first_to_lead = kNobody;
  for (size_t steps = 1; steps <= record.steps.size(); ++steps) {
    for (Player seat = 0; seat < kPlayers; ++seat) {
      const float own = lead(record, steps, seat);
      if (record.returns[seat] <= 0) false_lead = std::max(false_lead, own);
      if (own > threshold_ && first_to_lead == kNobody) first_to_lead = seat;
    }
  }

  const std::scoped_lock lock(mutex_);
  ++counts_.games;
  if (first_to_lead != kNobody) {
    ++counts_.checked;
    counts_.wrong += record.returns[first_to_lead] <= 0 ? 1 : 0;
  }
  false_leads_.push_back(false_lead);
  if (false_leads_.size() > kMostGames) false_leads_.pop_front();
  if (false_leads_.size() < kLeastGames) return;
  std::vector<float> leads(false_leads_.begin(), false_leads_.end());
  const auto tolerated =
      static_cast<ptrdiff_t>(false_share_ * static_cast<double>(leads.size() - 1));
  std::ranges::nth_element(leads, leads.begin() + tolerated, std::greater());
  threshold_ = leads[tolerated];
}

ResignationCounts Resignation::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace polygames
