#include "games/core/playthrough.h"

#include "games/core/errors.h"
#include "games/core/sealed_move.h"
#include "games/core/text.h"

namespace polygames {

Playthrough::Playthrough(std::shared_ptr<const Game> game, std::string_view text)
    : game_(std::move(game)), start_text_(text), state_(game_->start().clone()) {
  constexpr size_t kLongestText = 4096;
  if (text.size() > kLongestText) throw UserError("the position " + quote(text) + " is too long");
  if (!text.empty()) state_->load(text);
  start_ = state_->clone();
}

Playthrough::Playthrough(const Playthrough& other)
    : game_(other.game_),
      start_(other.start_),
      start_text_(other.start_text_),
      state_(other.state_->clone()),
      actions_(other.actions_) {}

std::vector<std::string> Playthrough::legal_moves() const {
  Actions actions;
  state_->legal_actions(actions);
  std::vector<std::string> names;
  names.reserve(actions.size());
  for (const Action action : actions) names.push_back(state_->action_name(action));
  return names;
}

void Playthrough::play(std::string_view move) {
  if (state_->is_over()) throw UserError("cannot play " + quote(move) + ": the game is over");
  const bool is_secret = game_->info().hides_information && is_sealed(move);
  apply(is_secret ? unseal(*state_, move) : state_->parse_action(move));
}

void Playthrough::apply(Action action) {
  state_->apply(action);
  actions_.push_back(action);
}

void Playthrough::require_player() const {
  if (state().is_over()) throw UserError("the game is over: there is no move to find");
  if (state().player() == kChance) throw UserError("chance is to move, not a player");
}

std::vector<std::string> Playthrough::moves() const {
  const std::unique_ptr<State> state = start_->clone();
  std::vector<std::string> names;
  for (const Action action : actions_) {
    names.push_back(state->action_name(action));
    state->apply(action);
  }
  return names;
}

std::vector<std::string> Playthrough::sealed_moves(uint64_t seed) const {
  const std::unique_ptr<State> state = start_->clone();
  Rng rng(seed);
  std::vector<std::string> seals;
  for (const Action action : actions_) {
    seals.push_back(seal(*state, action, rng));
    state->apply(action);
  }
  return seals;
}

Position Playthrough::position(int history) const {
  Position position(*start_, history);
  for (const Action action : actions_) position.apply(action);
  return position;
}

}  // namespace polygames
