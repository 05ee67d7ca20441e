#pragma once

#include <unordered_set>
#include <vector>

#include "cpp/hidden/world.h"

namespace polygames {

// Worlds that fit a seat's view. They are kept from move to move, and brought up to date on demand.
class Beliefs {
 public:
  Beliefs(const SeatView& view, uint64_t seed) : view_(view), fitter_(view, seed) {}

  // For the view as it now stands.
  void begin();
  // Works for a moment on the next world. False once it has `wanted`, or will find no more.
  bool gather(size_t wanted);

  // Those found since `begin`, among which some may be the same.
  std::span<const World> worlds() const { return std::span(worlds_).first(fitted_); }
  // The places of those that differ.
  const std::vector<size_t>& distinct() const { return distinct_; }
  // Whether so many were found again that they are likely to be nearly all that there are.
  bool is_exhaustive() const { return 2 * fitted_ > 3 * distinct_.size(); }

 private:
  const SeatView& view_;
  WorldFitter fitter_;
  std::vector<World> worlds_;
  size_t fitted_ = 0;
  bool is_midway_ = false;  // through the next, which the fitter must finish before any other
  std::vector<size_t> distinct_;
  std::unordered_set<uint64_t> hashes_;
  size_t repeats_ = 0;  // in a row
  uint64_t effort_at_last_ = 0;
};

// Draws among worlds in proportion to their probabilities, and more evenly than chance would.
class Posterior {
 public:
  Posterior() = default;
  // Unless they are exhaustive, the weights are flattened as far as it takes for several to count.
  Posterior(std::span<const double> log_weights, bool is_exhaustive, Rng& rng);

  size_t draw();

 private:
  std::vector<double> ends_;
  double point_ = 0;
};

double log_odds_of(const World& world);

// A game that the mover cannot tell from this one, if one is found.
std::optional<Playthrough> drawn_to_fit(const Playthrough& line, uint64_t seed);

}  // namespace polygames
