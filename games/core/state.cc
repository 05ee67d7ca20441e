#include "games/core/state.h"

#include "games/core/errors.h"
#include "games/core/text.h"

namespace polygames {

double State::probability(Action /*outcome*/, const Actions& outcomes) const {
  return 1.0 / static_cast<double>(outcomes.size());
}

Action State::draw_outcome(Rng& rng, Actions& scratch) const {
  legal_actions(scratch);
  return scratch[rng.weighted(static_cast<int>(scratch.size()),
                              [&](int i) { return probability(scratch[i], scratch); })];
}

Action State::parse_action(std::string_view name) const {
  constexpr size_t kMostShown = 12;
  Actions actions;
  legal_actions(actions);
  const std::string wanted = lower(name);
  std::vector<std::string> shown;
  std::vector<std::string> begun;  // with that name
  Actions in_any_case;
  for (const Action action : actions) {
    const std::string candidate = action_name(action);
    if (candidate == name) return action;
    if (lower(candidate) == wanted) in_any_case.push_back(action);
    if (shown.size() <= kMostShown) shown.push_back(candidate);
    if (begun.size() <= kMostShown && lower(candidate).starts_with(wanted + '-'))
      begun.push_back(candidate);
  }
  if (in_any_case.size() == 1) return in_any_case.front();
  if (!in_any_case.empty()) {
    throw UserError(quote(name) + " could be " + action_name(in_any_case[0]) + " or " +
                    action_name(in_any_case[1]) + ", which differ only in case");
  }
  if (!begun.empty()) shown = std::move(begun);
  if (shown.size() > kMostShown) shown.back() = "...";
  throw UserError(quote(name) + " is not a legal move here (legal: " + join(shown, " ") + ")");
}

void State::load(std::string_view /*text*/) {
  throw UserError("this game has no text form for positions; give the moves instead");
}

void State::play_outcomes(const ChooseOutcome& choose, Actions& taken) {
  Actions outcomes;
  Keys keys;
  std::vector<double> odds;
  add_actions(outcomes);
  for (const Action outcome : outcomes) {
    keys.push_back(key(outcome));
    odds.push_back(probability(outcome, outcomes));
  }
  play(taken.emplace_back(outcomes[choose(keys, odds)]));
}

void State::apply_chance(const ChooseOutcome& choose, Actions& taken) {
  while (player() == kChance) {
    const auto before = std::ssize(taken);
    play_outcomes(choose, taken);
    ply_ += static_cast<int>(std::ssize(taken) - before);
  }
}

ChooseOutcome by_odds(Rng& rng) {
  return [&rng](std::span<const Key> /*keys*/, std::span<const double> odds) {
    return rng.weighted(static_cast<int>(odds.size()), [&](int i) { return odds[i]; });
  };
}

Action random_action(const State& state, Rng& rng, Actions& scratch) {
  if (state.player() == kChance) return state.draw_outcome(rng, scratch);
  state.legal_actions(scratch);
  return rng.pick(scratch);
}

}  // namespace polygames
