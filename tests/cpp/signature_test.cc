// Any change in what a search looks at, or concludes, changes one of these numbers.
// They hold on every processor, as the search is built without fused multiply-adds.
#include <cmath>

#include "cpp/evaluator/rollout.h"
#include "cpp/play/search_driver.h"
#include "games/core/hash.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

constexpr int kPlies = 40;
constexpr int kSimulations = 60;

// Of one seeded game, with a model whose opinions are arbitrary, but fixed for each position.
uint32_t signature(const char* name, SearchParams params) {
  const auto game = load_game(name);
  uint64_t hash = 0;
  std::shared_ptr<Model> model = std::make_shared<testing::FakeModel>(game, [&](Query& query) {
    const uint64_t position = query.position.state().hash();
    hash = combine(hash, position);
    Rng opinion(position);
    for (float& logit : query.logits) logit = static_cast<float>(3 * opinion.uniform());
    const auto lead = static_cast<float>(opinion.uniform() - 0.5);
    query.value.returns = {lead, -lead};
  });
  if (params.algorithm == Algorithm::kUct) model = std::make_shared<RolloutModel>(game);

  SearchDriver driver(*model, params, {game->start(), model->history()}, 1);
  Search& search = driver.search();
  Batcher batcher;
  Rng dice(1);
  Actions scratch;
  for (int ply = 0; ply < kPlies && !search.root().state().is_over(); ++ply) {
    if (const State& state = search.root().state(); state.player() == kChance) {
      search.apply(state.draw_outcome(dice, scratch));
      continue;
    }
    for (search.begin({kSimulations}); driver.advance(batcher);) batcher.evaluate();
    const SearchResult& result = search.result();
    for (const Candidate& move : result.candidates) {
      hash = combine(hash, std::lround(100 * move.policy));
    }
    hash = hash_of(hash, static_cast<int>(result.simulations), result.choice,
                   std::lround(100 * result.value.returns[0]));
    search.apply(result.best().action);
  }
  return static_cast<uint32_t>(hash);
}

TEST(searches_keep_their_signatures) {
  constexpr SearchParams kGumbel{.algorithm = Algorithm::kGumbel, .explore = true};
  constexpr SearchParams kPuct{.algorithm = Algorithm::kPuct};
  constexpr SearchParams kNoisyPuct{.algorithm = Algorithm::kPuct, .explore = true};
  constexpr SearchParams kPureMcts{.algorithm = Algorithm::kUct};
  std::string found;
  for (const char* game : {"Connect4", "Go9", "Einstein"}) {
    for (const SearchParams params : {kGumbel, kPuct, kNoisyPuct, kPureMcts}) {
      found += std::to_string(signature(game, params)) + " ";
    }
    found += std::string(game) + "\n";
  }
  const std::string expected =
      "3393692077 2375214715 3542271274 3125450191 Connect4\n"
      "1402316292 1733506716 3346085521 265022622 Go9\n"
      "1000370117 1093295127 3128821306 261483318 Einstein\n";
  CHECK_THAT(found == expected, "the signatures are now\n" + found);
}

}  // namespace
}  // namespace polygames
