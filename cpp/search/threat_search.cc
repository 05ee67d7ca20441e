#include "cpp/search/threat_search.h"

#include <algorithm>

namespace polygames {
namespace {

constexpr int kMostPlies = 21;

}  // namespace

ThreatSearch::ThreatSearch(const State& start) : plies_(kMostPlies) {
  for (Ply& ply : plies_) ply.state = start.clone();
}

std::optional<ThreatSearch::Win> ThreatSearch::find(const State& state, int moves) {
  attacker_ = state.player();
  moves_left_ = moves;
  reached_depth_ = true;
  for (depth_ = 3; depth_ <= kMostPlies && reached_depth_ && moves_left_ > 0; depth_ += 2) {
    reached_depth_ = false;
    if (const std::optional<Action> move = attack(state, 0)) return Win{*move, depth_};
  }
  return std::nullopt;
}

std::optional<Action> ThreatSearch::attack(const State& state, int ply) {
  Actions& threats = plies_[ply].actions;
  threats.clear();
  state.add_threats(threats);
  const auto found = std::ranges::find_if(threats, [&](Action a) { return wins(state, a, ply); });
  return found == threats.end() ? std::nullopt : std::optional(*found);
}

// Whether the attacker wins after this move, by either side.
bool ThreatSearch::wins(const State& state, Action action, int ply) {
  if (--moves_left_ < 0) return false;
  State& next = *plies_[ply].state;
  next.assign(state);
  next.apply(action);
  if (next.is_over()) return next.returns()[attacker_] == 1;
  if (++ply == depth_) {
    reached_depth_ = true;
    return false;
  }
  if (next.player() == attacker_) return attack(next, ply).has_value();
  if (next.player() == kChance) return false;
  Actions& replies = plies_[ply].actions;
  next.legal_actions(replies);
  return std::ranges::all_of(replies, [&](Action reply) { return wins(next, reply, ply); });
}

}  // namespace polygames
