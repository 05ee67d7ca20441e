#pragma once

#include "cpp/hidden/seat_search.h"
#include "cpp/play/bot.h"

namespace polygames {

// Stands between a game that hides information and a seat's search, which gets only the view.
class SeatBot final : public AnalysingBot {
 public:
  // It draws its move. A `temperature` above 1 flattens the policy; none sharpens it.
  SeatBot(Model& model, Budget budget, float temperature, uint64_t seed)
      : model_(model), budget_(budget), temperature_(std::max(temperature, 1.0f)), rng_(seed) {}

  std::optional<Decision> decide(const Playthrough& game, Batcher& batcher) override;
  SearchResult analysis(const Playthrough& game) override;

  // Of its last decision, with no names.
  const SearchResult& result() const { return result_; }

 private:
  Model& model_;
  Budget budget_;
  float temperature_;
  Rng rng_;
  std::optional<Witness> witness_;  // from its first turn on, which tells it its seat
  std::unique_ptr<SeatSearch> search_;
  bool searching_ = false;
  SearchResult result_;
};

}  // namespace polygames
