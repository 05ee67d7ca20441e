#include "cpp/evaluator/evaluator.h"

#include <algorithm>
#include <cmath>

#include "games/core/errors.h"

namespace polygames {

void NetworkInput::encode(const Encoder& encoder, const Position& position,
                          const Actions& actions) {
  encoder.encode(position, position.state().player(), planes);
  if (encoder.info().move_terms == 0) return encoder.find_logits(position.state(), actions, legal);
  encoder.find_logits(position.state(), actions, terms);
  thread_local std::vector<Logit> places(kMaxLogits);  // of which stale ones do not match `legal`
  legal.clear();
  for (Logit& term : terms) {
    Logit& place = places[term];
    if (place >= legal.size() || legal[place] != term) {
      place = static_cast<Logit>(legal.size());
      legal.push_back(term);
    }
    term = place;
  }
}

void NetworkInput::sum_terms(const EncoderInfo& encoder, std::vector<float>& logits) const {
  if (encoder.move_terms == 0) return;
  thread_local std::vector<float> sums;
  sums.assign(terms.size() / encoder.move_terms, 0);
  auto term = terms.begin();
  for (float& sum : sums) {
    for (int i = 0; i < encoder.move_terms; ++i) sum += logits[*term++];
  }
  logits.swap(sums);
}

Model::Model(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder)
    : game_(std::move(game)), encoder_(std::move(encoder)) {
  if (encoder_) game_->require_own(*encoder_);
}

void Model::require_game(const Game& game) const {
  const GameInfo& own = game_->info();
  // Rules in Python may change under one name and digest, as when a notebook's cell is run again.
  const EncoderInfo& known = game_->encoders().front()->info();
  const EncoderInfo& given = game.encoders().front()->info();
  if (own.name != game.info().name || own.origin.options != game.info().origin.options ||
      own.origin.digest != game.info().origin.digest || own.players != game.info().players ||
      known.planes != given.planes || known.logits() != given.logits()) {
    throw UserError("a player of " + own.name + " cannot play " + game.info().name +
                    (own.name == game.info().name ? " with other options or rules" : ""));
  }
}

std::span<const float> softmax(std::vector<float>& logits) {
  const float highest = std::ranges::max(logits);
  float total = 0;
  for (float& logit : logits) total += logit = std::exp(logit - highest);
  for (float& share : logits) share /= total;
  return logits;
}

Value value_from_outputs(const GameInfo& game, const float* outputs) {
  Value value;
  if (!game.is_two_player_zero_sum()) {
    for (int i = 0; i < game.players; ++i) value.returns[i] = std::tanh(outputs[i]);
    return value;
  }
  const float highest = std::max({outputs[0], outputs[1], outputs[2]});
  const float win = std::exp(outputs[0] - highest);
  const float draw = std::exp(outputs[1] - highest);
  const float loss = std::exp(outputs[2] - highest);
  value.returns[0] = (win - loss) / (win + draw + loss);
  value.returns[1] = -value.returns[0];
  value.draw = draw / (win + draw + loss);
  return value;
}

}  // namespace polygames
