#pragma once

#include <chrono>

#include "cpp/hidden/beliefs.h"
#include "cpp/play/search_driver.h"

namespace polygames {

// Decides for one seat of a game that hides information, from its view alone. It first gathers
// worlds that fit the view, and then simulates in worlds drawn from those.
class SeatSearch {
 public:
  // The view must outlive it.
  SeatSearch(const SeatView& view, uint64_t seed)
      : view_(view), rng_(seed), beliefs_(view, rng_.next()) {}
  virtual ~SeatSearch() = default;

  // The seat must be to move.
  void begin(Budget budget);
  // It returns soon. The caller then evaluates `batcher`. False once the search is over.
  bool advance(Batcher& batcher);
  // Its policy is a mixed strategy, from which the move is to be drawn. It has no `choice`.
  const SearchResult& result() const { return result_; }

 protected:
  // Until it gives false. The result then has its priors, and its value if that is known.
  virtual bool prepare(Batcher& batcher) = 0;
  // How many worlds are of use for so many simulations; none if there is nothing to choose.
  virtual size_t worlds_for(int simulations) const = 0;
  // Of each new world in turn: the logarithm of the chance that the others would have played so.
  virtual double weigh(const World& world) = 0;
  // In the world that was weighed with this number. It adds to the result's `simulations`.
  virtual void simulate(size_t number, const World& world) = 0;
  virtual void conclude() = 0;

  const Budget& budget() const { return budget_; }
  const Beliefs& beliefs() const { return beliefs_; }

  const SeatView& view_;
  Rng rng_;
  SearchResult result_;

 private:
  enum class Phase : uint8_t { kPreparing, kGathering, kSimulating };

  bool gather();
  bool has_used(double share_of_time) const;

  Beliefs beliefs_;
  Budget budget_;
  std::chrono::steady_clock::time_point began_;
  Phase phase_ = Phase::kPreparing;
  std::vector<double> log_weights_;
  Posterior posterior_;
};

}  // namespace polygames
