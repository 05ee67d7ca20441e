#include "cpp/selfplay/inner_nodes.h"

namespace polygames {

InnerNodes::InnerNodes(const Model& model, float count, uint64_t seed)
    : encoder_(*model.encoder()),
      shape_(RecordShape::of(*model.game(), encoder_)),
      count_(count),
      rng_(seed),
      input_{Planes(shape_.planes), {}} {}

void InnerNodes::offer(const alphabeta::InnerNode& node) {
  const auto weight = static_cast<float>(node.depth * node.depth);
  offered_ += weight;
  // A game's first search only shows what is usual.
  if (usual_ == 0 || rng_.uniform() * std::max(usual_, offered_) >= count_ * weight) return;

  // With one move to choose from, the policy has nothing to learn.
  actions_.assign(node.actions.begin(),
                  node.best < 0 ? node.actions.begin() + 1 : node.actions.end());
  result_.candidates.assign(actions_.size(), {});
  result_.candidates[std::max(node.best, 0)].policy = 1;
  result_.mover = node.position.state().player();
  const float value = alphabeta::value_of(node.score);
  result_.value = Value{{value, -value}}.by_seat(result_.mover, 2);
  input_.encode(encoder_, node.position, actions_);
  record_.add_step(shape_, input_, result_);
  record_.bounds.push_back(static_cast<int8_t>(node.bound));
}

size_t InnerNodes::end_search(int ply) {
  constexpr float kNewShare = 0.25f;
  usual_ = usual_ == 0 ? offered_ : std::lerp(usual_, offered_, kNewShare);
  offered_ = 0;
  for (GameRecord::Step& step : std::span(record_.steps).subspan(settled_)) {
    step.ply = static_cast<uint16_t>(ply);
  }
  return record_.steps.size() - std::exchange(settled_, record_.steps.size());
}

GameRecord InnerNodes::joined_to(const GameRecord& game) const {
  GameRecord joined = game;
  const auto put_first = [&](auto member) {
    (joined.*member)
        .insert((joined.*member).begin(), (record_.*member).begin(), (record_.*member).end());
  };
  for (GameRecord::Step& step : joined.steps) step.policy_end += record_.policy.size();
  put_first(&GameRecord::steps);
  put_first(&GameRecord::policy);
  put_first(&GameRecord::values);
  put_first(&GameRecord::planes);
  put_first(&GameRecord::bounds);
  return joined;
}

}  // namespace polygames
