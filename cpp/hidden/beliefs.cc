#include "cpp/hidden/beliefs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace polygames {
namespace {

// The plies spent on one world, after which no more are looked for.
constexpr uint64_t kMostEffort = 400'000, kMostEffortInPython = 50'000;
// With so many found again in a row, and so many for each that differs, there are no others.
constexpr size_t kLeastRepeats = 12, kRepeatsForEach = 3;
constexpr double kEnoughWorlds = 16;  // that count, or else half of them
constexpr double kFlattening = 0.8;

}  // namespace

void Beliefs::begin() {
  if (is_midway_) std::swap(worlds_.front(), worlds_[fitted_]);
  fitted_ = repeats_ = 0;
  distinct_.clear();
  hashes_.clear();
  effort_at_last_ = fitter_.effort();
}

bool Beliefs::gather(size_t wanted) {
  const uint64_t most = view_.game.info().in_python ? kMostEffortInPython : kMostEffort;
  if (fitted_ >= wanted || fitter_.effort() - effort_at_last_ > most ||
      repeats_ >= kLeastRepeats + kRepeatsForEach * distinct_.size()) {
    return false;
  }
  if (fitted_ == worlds_.size()) worlds_.emplace_back();
  is_midway_ = !fitter_.advance(worlds_[fitted_]);
  if (is_midway_) return true;

  uint64_t hash = 0;
  for (const Turn& turn : worlds_[fitted_]) {
    hash = hash_bytes(hash, turn.keys.data(), turn.keys.size() * sizeof(Key));
  }
  const bool is_new = hashes_.insert(hash).second;
  if (is_new) distinct_.push_back(fitted_);
  repeats_ = is_new ? 0 : repeats_ + 1;
  ++fitted_;
  effort_at_last_ = fitter_.effort();
  return true;
}

Posterior::Posterior(std::span<const double> log_weights, bool is_exhaustive, Rng& rng)
    : ends_(log_weights.size()), point_(rng.uniform()) {
  const double highest = std::ranges::max(log_weights);
  const double enough = std::min(kEnoughWorlds, static_cast<double>(ends_.size()) / 2);
  for (double power = 1;; power *= kFlattening) {
    double squares = 0;
    double total = 0;
    for (size_t i = 0; i < ends_.size(); ++i) {
      const double weight = std::exp(power * (log_weights[i] - highest));
      ends_[i] = total += weight;
      squares += weight * weight;
    }
    if (is_exhaustive || !(total * total < enough * squares)) return;
  }
}

size_t Posterior::draw() {
  point_ = std::fmod(point_ + std::numbers::phi, 1);
  return std::upper_bound(ends_.begin(), ends_.end() - 1, point_ * ends_.back()) - ends_.begin();
}

double log_odds_of(const World& world) {
  return std::transform_reduce(world.begin(), world.end(), 0.0, std::plus(),
                               [](const Turn& turn) { return turn.log_odds; });
}

std::optional<Playthrough> drawn_to_fit(const Playthrough& line, uint64_t seed) {
  line.require_player();
  Witness witness(line.game(), line.state().player());
  Beliefs beliefs(witness.follow(line), seed);
  while (beliefs.gather(1)) continue;
  if (beliefs.worlds().empty()) return std::nullopt;
  Playthrough drawn = line.rewound();
  for (const Turn& turn : beliefs.worlds().front()) {
    for (const Action action : turn.actions) drawn.apply(action);
  }
  return drawn;
}

}  // namespace polygames
