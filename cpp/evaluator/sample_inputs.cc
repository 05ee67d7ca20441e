#include "cpp/evaluator/sample_inputs.h"

#include <cmath>

namespace polygames {

std::vector<NetworkInput> random_inputs(const Game& game, const Encoder& encoder, size_t count) {
  constexpr int kPliesPerSample = 8;  // neighbouring positions are much alike
  const Position start(game.start(), encoder.info().history);
  Position position(game.start(), encoder.info().history);
  std::vector<NetworkInput> inputs;
  Actions actions;
  Rng rng(count);
  while (inputs.size() < count) {
    if (position.state().is_over()) position.assign(start);
    if (position.state().player() != kChance && rng.below(kPliesPerSample) == 0) {
      position.state().legal_actions(actions);
      inputs.push_back({Planes(encoder.info().planes), {}});
      inputs.back().encode(encoder, position, actions);
    }
    position.apply(random_action(position.state(), rng, actions));
  }
  return inputs;
}

void follow_policy(const Game& game, const Encoder& encoder, size_t count, const Policy& policy) {
  const Position start(game.start(), encoder.info().history);
  Position position(game.start(), encoder.info().history);
  NetworkInput input{Planes(encoder.info().planes), {}};
  Actions actions;
  std::vector<float> shares;
  Rng rng(count);
  for (size_t asked = 0; asked < count;) {
    if (position.state().is_over()) position.assign(start);
    if (position.state().player() == kChance) {
      position.apply(random_action(position.state(), rng, actions));
      continue;
    }
    position.state().legal_actions(actions);
    input.encode(encoder, position, actions);
    const std::span<const float> given = policy(input);
    shares.assign(given.begin(), given.end());
    if (encoder.info().move_terms > 0) {
      for (float& share : shares) share = std::log(share);
      input.sum_terms(encoder.info(), shares);
      for (float& share : shares) share = std::exp(share);
    }
    ++asked;
    position.apply(actions[rng.weighted(std::ssize(shares), [&](int i) { return shares[i]; })]);
  }
}

}  // namespace polygames
