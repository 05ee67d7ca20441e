#include "cpp/hidden/onlooker.h"

#include <algorithm>

#include "games/core/errors.h"

namespace polygames {
namespace {

constexpr size_t kAgreeingWorlds = 13;  // that all guess a hidden coin alike once in 4,096 times

}  // namespace

std::vector<std::string> Onlooker::names(const Playthrough& line) {
  if (&line.game() != game_.get() || seat_ < 0 || seat_ >= game_->info().players) {
    throw UserError("there is no such seat in this game");
  }
  const Actions& actions = line.actions();
  const auto goes_on = [&](const Actions& known) {
    return std::ranges::mismatch(known, actions).in1 == known.end();
  };
  // If the rules fail below, it starts afresh the next time.
  std::unique_ptr<Witness> witness = std::move(witness_);
  if (!witness || !goes_on(witness->followed())) {
    witness = std::make_unique<Witness>(*game_, seat_);
    beliefs_ = std::make_unique<Beliefs>(witness->view(), 0);
    is_lost_ = false;
    names_.clear();
  }
  for (size_t ply = witness->followed().size(); ply < actions.size(); ++ply) {
    const size_t sightings = witness->view().sightings.size();
    witness->observe(actions[ply]);
    if (witness->view().sightings.size() > sightings) name_last_turn(ply + 1 - names_.size());
  }
  witness_ = std::move(witness);

  std::vector<std::string> names = names_;
  names.resize(actions.size());
  const std::unique_ptr<State> state = line.start().clone();
  for (size_t ply = 0; ply < actions.size(); state->apply(actions[ply++])) {
    if (state->player() == seat_) names[ply] = state->action_name(actions[ply]);
  }
  return names;
}

Board board_seen_by(const Playthrough& line, Player seat) {
  if (line.state().player() != kChance) return line.state().board_seen_by(seat);
  const std::unique_ptr<State> state = line.start().clone();
  std::unique_ptr<State> seen;
  for (const Action action : line.actions()) {
    if (state->player() != kChance) seen = state->clone();
    state->apply(action);
  }
  return seen ? seen->board_seen_by(seat) : Board{.notes = {""}};
}

void Onlooker::name_last_turn(size_t plies) {
  const size_t first = names_.size();
  names_.resize(first + plies);
  if (is_lost_) return;
  for (beliefs_->begin(); beliefs_->gather(kAgreeingWorlds);) continue;
  const std::span<const World> worlds = beliefs_->worlds();
  is_lost_ = worlds.size() < kAgreeingWorlds;
  if (is_lost_) return;

  const World& one = worlds.front();
  const Turn& turn = one.back();
  const auto is_agreed = [&](size_t i) {
    return std::ranges::all_of(worlds, [&](const World& other) {
      return i < other.back().keys.size() && other.back().keys[i] == turn.keys[i];
    });
  };
  const auto state = (one.size() > 1 ? *one[one.size() - 2].after : game_->start()).clone();
  for (size_t i = 0; i < std::min(plies, turn.keys.size()); state->apply(turn.actions[i++])) {
    if (is_agreed(i)) names_[first + i] = state->action_name(turn.actions[i]);
  }
}

}  // namespace polygames
