#include "cpp/selfplay/policy_game.h"

#include <cmath>

namespace polygames {
namespace {

constexpr int kForcedOneIn = 8;  // of the moves with no choice, one is recorded, for its value

int most_history(const std::vector<Model*>& models) {
  return std::ranges::max(models, {}, &Model::history)->history();
}

}  // namespace

PolicyGame::PolicyGame(Model& learner, std::vector<Model*> seats, float exploration, Rng& rng)
    : learner_(learner),
      seats_(std::move(seats)),
      exploration_(exploration),
      rng_(rng),
      shape_(RecordShape::of(*learner.game(), *learner.encoder())),
      position_(learner.game()->start(), most_history(seats_)),
      secrets_(shape_.secrets) {
  record_.weights_version = learner.version();
  queries_.reserve(2);
  queries_.emplace_back(state(), 0).input.planes = Planes(shape_.planes);
  const auto other = std::ranges::find_if(seats_, [&](Model* own) { return own != &learner; });
  if (other == seats_.end()) return;
  queries_.emplace_back(state(), 0).input.planes = Planes((*other)->encoder()->info().planes);
}

bool PolicyGame::advance(Batcher& batcher) {
  if (asked_ != nullptr) choose();
  while (true) {
    position_.apply_chance(by_odds(rng_), record_.moves);
    if (state().is_over()) return false;
    Model& model = *seats_[state().player()];
    Query& query = queries_[&model == &learner_ ? 0 : 1];
    state().legal_actions(query.actions);
    if (query.actions.size() > 1 || rng_.below(kForcedOneIn) == 0) {
      query.encoded_for = state().player();
      query.input.encode(*model.encoder(), position_, query.actions);
      batcher.add(model, query);
      asked_ = &query;
      return true;
    }
    position_.apply(record_.moves.emplace_back(query.actions.front()));
  }
}

void PolicyGame::choose() {
  Query& query = *std::exchange(asked_, nullptr);
  const bool is_recorded = &query == &queries_.front();
  const float even = 1 / static_cast<float>(query.actions.size());
  choice_.candidates.clear();
  for (const float share : softmax(query.logits)) {
    if (!std::isfinite(share)) throw std::runtime_error("the network's policy is not finite");
    choice_.candidates.push_back(
        {.policy = std::lerp(share, even, is_recorded ? exploration_ : 0)});
  }
  const int place = rng_.weighted(static_cast<int>(query.actions.size()),
                                  [&](int i) { return choice_.candidates[i].policy; });
  if (is_recorded) {
    choice_.mover = query.encoded_for;
    choice_.value = query.value;
    record_.add_step(shape_, query.input, choice_);
    record_.choices.push_back(static_cast<uint16_t>(place));
    learner_.game()->secrets()->encode(position_, choice_.mover, secrets_);
    append_packed(secrets_, record_.secrets);
  }
  position_.apply(record_.moves.emplace_back(query.actions[place]));
}

GameRecord& PolicyGame::finish() {
  if (record_.steps.empty()) return record_;
  record_.ending =
      state().is_over() ? GameRecord::Ending::kByRules : GameRecord::Ending::kUnfinished;
  record_.returns =
      state().is_over() ? state().returns() : record_.last_value(shape_.players).returns;
  Planes& planes = queries_.front().input.planes;
  for (Player viewer = 0; viewer < shape_.players; ++viewer) {
    learner_.encoder()->encode(position_, viewer, planes);
    append_packed(planes, record_.final_planes);
  }
  return record_;
}

}  // namespace polygames
