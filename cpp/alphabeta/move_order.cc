#include "cpp/alphabeta/move_order.h"

namespace polygames::alphabeta {

void MoveList::rank(const State& state, const Encoder& encoder, const TableRunner& runner) {
  encoder.find_logits(state, actions_, logits_);
  moves_.resize(actions_.size());
  const int terms = encoder.info().move_terms;
  const auto mover = static_cast<uint32_t>(state.player());
  for (int place = 0, end = size(); place < end; ++place) {
    // With terms, an action is only a place.
    int merit = terms == 0 ? runner.logit(logits_[place]) : 0;
    uint32_t hash = terms == 0 ? actions_[place] : 0;
    for (const Logit term : std::span(logits_).subspan(place * terms, terms)) {
      merit += runner.logit(term);
      hash = hash * 65599 + term;
    }
    moves_[place] = {merit, static_cast<uint16_t>(place), id_of(2 * hash + mover)};
  }
}

int MoveList::log_total() const {
  constexpr int kStep = tables::kLogitUnit / 8;
  static const auto kShares = [] {
    std::array<float, 64> shares{};
    for (size_t i = 0; i + 1 < shares.size(); ++i) shares[i] = std::exp(-static_cast<float>(i) / 8);
    return shares;
  }();
  int highest = moves_.front().merit;
  for (const Move& move : moves_) highest = std::max(highest, move.merit);
  float total = 0;
  for (const Move& move : moves_) {
    total += kShares[std::min<size_t>(static_cast<unsigned>(highest - move.merit) / kStep, 63)];
  }
  return highest + static_cast<int>(std::log(total) * tables::kLogitUnit);
}

}  // namespace polygames::alphabeta
