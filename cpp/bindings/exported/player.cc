#include "cpp/bindings/exported/player.h"

#include "cpp/evaluator/cache.h"
#include "cpp/evaluator/tables.h"
#include "cpp/play/analysis.h"
#include "cpp/play/temperature.h"
#include "games/core/registry.h"

namespace polygames::exported {

std::shared_ptr<const Game> registered_game(std::string_view name, const GameOptions& options) {
  Origin origin;
  origin.options = options;
  return name.empty() ? make_own_game(families().at(0), origin) : load_game(name, options);
}

Player::Player(const std::shared_ptr<const Game>& game, size_t encoder_index,
               const ExtraPlanes& extra, std::string_view weights, const network::Kernels& kernels,
               const MakeModel& make_model) {
  constexpr size_t kCacheBytes = size_t{8} << 20;
  const auto encoder =
      with_extra_planes(game->encoders().at(encoder_index), extra, game->info().players);
  const network::Weights parsed = network::parse_weights(weights);
  const bool has_tables = parsed.contains("layout.code_keys");
  quick_ = exact_ =
      has_tables ? std::make_shared<TableModel>(game, encoder, kernels) : make_model(encoder, true);
  // A mixed strategy is to be followed as it was learnt.
  if (!has_tables && !game->info().hides_information) {
    const std::shared_ptr<Model> quicker = make_model(encoder, false);
    if (quicker) exact_->update(parsed, {});
    quick_ = std::make_shared<CachedModel>(quicker ? quicker : exact_, kCacheBytes);
  }
  quick_->update(parsed, {});
}

SearchResult Player::think(const Playthrough& line, int simulations, double seconds,
                           float temperature, uint64_t seed) const {
  constexpr size_t kMostNodes = size_t{1} << 22;                // 128 MB, which a phone can spare
  const bool has_drawn = line.game().info().hides_information;  // its move, from a mixed strategy
  // The cache applies symmetries to positions, which the raw network must not see.
  const SearchAgent agent(simulations > 0 ? quick_ : exact_, {Algorithm::kPuct},
                          {simulations, seconds, kMostNodes}, temperature);
  SearchResult result = analyze(agent, {&line, 1}, has_drawn ? seed : 0, [] {}).front();
  Rng rng(seed);
  if (!has_drawn) result.choice = sample_candidate(result, line.state(), temperature, rng);
  return result;
}

}  // namespace polygames::exported
