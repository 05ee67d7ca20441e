// Seeded random histories of the replay buffer and the throttle, held to what each promises.

#include <map>
#include <set>

#include "cpp/selfplay/replay_buffer.h"
#include "cpp/selfplay/throttle.h"
#include "tests/cpp/check.h"

namespace polygames {
namespace {

constexpr RecordShape kShape{.planes = {}, .logits = 1, .players = 2};

// Its serial number is kept as its weights' version.
GameRecord game_of(size_t positions, uint64_t serial, Rng& rng) {
  GameRecord record;
  record.weights_version = serial;
  record.returns = win_for(rng.below(2));
  record.steps.resize(positions);
  for (size_t i = 0; i < positions; ++i) {
    const auto first = static_cast<float>(2 * rng.uniform() - 1);
    append_value(kShape, {{first, -first}}, record.values);
  }
  return record;
}

TEST(the_buffer_always_holds_the_newest_whole_games_that_fit) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Rng rng(seed);
    const ReplayParams params{.least_window = 1u + rng.below(100),
                              .capacity = 1u + rng.below(300),
                              .window_share = rng.uniform(),
                              .value_lambda = static_cast<float>(rng.uniform())};
    ReplayBuffer buffer(kShape, 4, params, seed);
    uint64_t added = 0;
    for (uint64_t serial = 0; serial < 60; ++serial) {
      const size_t held_before = buffer.size();
      const size_t positions = 1 + rng.below(40);
      buffer.add(game_of(positions, serial, rng));
      added += positions;

      const StoredGames games = buffer.snapshot();
      size_t held = 0;
      size_t bytes = 0;
      for (size_t i = 0; i < games.size(); ++i) {
        CHECK(games[i]->record.weights_version == serial + 1 - games.size() + i);
        for (const float target : games[i]->value_targets) CHECK(std::abs(target) <= 1.0001f);
        held += games[i]->record.steps.size();
        bytes += games[i]->bytes();
      }
      CHECK(buffer.size() == held && buffer.bytes() == bytes && buffer.added() == added);
      const auto share = static_cast<size_t>(params.window_share * static_cast<double>(added));
      const size_t window = std::min(std::max(share, params.least_window), params.capacity);
      CHECK(held <= window || games.size() == 1);
      CHECK(held == held_before + positions || held + 40 > window);
      for (const Draw& draw : buffer.draw(8)) {
        CHECK(std::ranges::count(games, draw.game) == 1);
        CHECK(draw.step < draw.game->record.steps.size() && draw.symmetry < 4);
      }
    }
  }
}

TEST(every_position_in_the_buffer_is_as_likely_as_any_other) {
  constexpr int kDrawsEach = 400;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Rng rng(seed);
    ReplayBuffer buffer(kShape, 1, {.least_window = 200, .capacity = 200}, seed);
    for (uint64_t serial = 0; serial < 50; ++serial) {
      buffer.add(game_of(1 + rng.below(30), serial, rng));
    }
    std::map<std::pair<uint64_t, uint32_t>, int> counts;
    for (const Draw& draw : buffer.draw(kDrawsEach * buffer.size())) {
      ++counts[{draw.game->record.weights_version, draw.step}];
    }
    CHECK(counts.size() == buffer.size());
    for (const auto& [position, count] : counts) {
      CHECK_NEAR(count, kDrawsEach, 5 * std::sqrt(kDrawsEach));
    }
  }
}

// Drawn uniformly, e^-1.5 of them would never be, which is 22%.
TEST(nearly_every_position_is_drawn_soon_and_in_batches_of_many_games) {
  constexpr size_t kLength = 20, kGames = 2000, kBatch = 30;
  for (uint64_t seed = 0; seed < 3; ++seed) {
    Rng rng(seed);
    ReplayBuffer buffer(kShape, 1, {.least_window = 10'000, .capacity = 10'000}, seed);
    std::set<std::pair<uint64_t, uint32_t>> drawn;
    size_t games_in_batches = 0;
    for (uint64_t serial = 0; serial < kGames; ++serial) {
      buffer.add(game_of(kLength, serial, rng));
      buffer.peek(kBatch);
      std::set<uint64_t> games;
      for (const Draw& draw : buffer.draw(kBatch)) {
        drawn.emplace(draw.record().weights_version, draw.step);
        games.insert(draw.record().weights_version);
      }
      games_in_batches += games.size();
    }
    CHECK(drawn.size() > 0.98 * kGames * kLength);
    CHECK(games_in_batches > 0.6 * kGames * kBatch);
  }
}

TEST(in_any_order_of_turns_the_throttle_keeps_its_ratio_and_never_holds_both_sides) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Rng rng(seed);
    const double ratio = 0.25 * (1 + rng.below(40));
    const double slack = rng.below(500);
    const int batch = 1 + rng.below(600);
    const int longest_game = 1 + rng.below(100);
    const double actors_pace = 0.05 + 0.9 * rng.uniform();
    Throttle throttle(ratio, slack);
    throttle.start();
    double owed = 0;
    for (int turn = 0; turn < 500; ++turn) {
      const bool may_play = !throttle.is_holding();
      const bool may_sample = throttle.wait_to_sample(batch, Seconds::zero());
      CHECK(may_play || may_sample);
      if (may_play && (!may_sample || rng.uniform() < actors_pace)) {
        const int positions = 1 + rng.below(longest_game);
        throttle.count_added(positions);
        owed += ratio * positions;
      } else {
        throttle.count_sampled(batch);
        owed -= batch;
      }
      CHECK(owed <= slack + ratio * longest_game && owed >= std::min(-slack, slack - batch));
    }
  }
}

}  // namespace
}  // namespace polygames
