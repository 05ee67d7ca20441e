#include "cpp/evaluator/cache.h"

#include "cpp/play/analysis.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

using testing::after;
using testing::FakeModel;

// Over a model that prefers higher logits, and so is not symmetric itself.
struct Cached {
  std::vector<float> policy(std::initializer_list<const char*> moves) const {
    const Playthrough line = after(game, moves);
    const auto results = analyze({cache, {Algorithm::kPuct}, {0}}, {&line, 1}, 1, [] {});
    std::vector<float> shares;
    for (const Candidate& move : results.front().candidates) shares.push_back(move.policy);
    return shares;
  }

  uint32_t max_age = 0;
  std::shared_ptr<const Game> game = load_game("Connect4");
  std::shared_ptr<FakeModel> inner = std::make_shared<FakeModel>(game, [](Query& query) {
    for (size_t i = 0; i < query.logits.size(); ++i) query.logits[i] = 0.1f * query.input.legal[i];
  });
  std::shared_ptr<Model> cache = std::make_shared<CachedModel>(inner, 1 << 20, max_age);
};

TEST(mirror_images_share_an_entry_and_get_mirrored_answers) {
  const Cached cached;
  std::vector<float> left = cached.policy({"1", "2", "2"});
  const std::vector<float> right = cached.policy({"7", "6", "6"});
  CHECK(cached.inner->evaluations == 1 && left != right);
  std::ranges::reverse(left);
  for (size_t i = 0; i < left.size(); ++i) CHECK_NEAR(left[i], right[i], 1e-6f);
}

TEST(positions_that_differ_do_not_share_an_entry) {
  const Cached cached;
  cached.policy({"1", "2"});
  cached.policy({"2", "1"});
  CHECK(cached.inner->evaluations == 2);
}

TEST(the_cache_does_not_outlive_its_weights) {
  const Cached cached;
  cached.policy({"4"});
  cached.policy({"4"});
  CHECK(cached.inner->evaluations == 1);
  cached.cache->update({}, {});
  cached.policy({"4"});
  CHECK(cached.inner->evaluations == 2);
}

TEST(an_answer_outlives_only_as_many_updates_as_it_is_allowed) {
  const Cached cached{.max_age = 2};
  const auto misses_in = [&](int updates) {
    const int before = cached.inner->evaluations;
    for (int i = 0; i < updates; ++i) {
      cached.policy({"4"});
      cached.cache->update({}, {});
    }
    return cached.inner->evaluations - before;
  };
  CHECK(misses_in(10) == 10);  // while the weights are new
  CHECK(misses_in(10) == 5);
  CHECK(misses_in(30) == 10);
}

}  // namespace
}  // namespace polygames
