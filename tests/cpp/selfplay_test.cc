#include <set>
#include <thread>

#include "cpp/selfplay/assembler.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

using testing::FakeModel;

constexpr Seconds kNoWait{0};
constexpr Seconds kLongWait{60};

AssemblerParams lockstep(size_t warmup) {
  return {.lockstep = true, .simulations = 4, .self_play = {}, .replay = {}, .warmup = warmup};
}

std::shared_ptr<FakeModel> fake(const char* game, FakeModel::Adjust adjust = [](Query&) {}) {
  auto model = std::make_shared<FakeModel>(load_game(game), std::move(adjust));
  model->update({}, {});
  return model;
}

void warm_up(ChannelAssembler& assembler) {
  assembler.start();
  CHECK(assembler.wait_for_batch(1, kLongWait));
}

TEST(an_actor_fills_its_batch_from_as_few_games_as_it_can) {
  constexpr int kLeaves = 200, kSteps = 2000;
  for (const Algorithm algorithm : {Algorithm::kGumbel, Algorithm::kPuct}) {
    const auto model = fake("Hex5");
    const League league(0);
    Resignation resignation(0);
    const ActorControls controls{.simulations = 16, .adds_games = true};
    SelfPlayParams params{.leaves_per_actor = kLeaves, .first_games = 4, .teams = {}};
    params.search.algorithm = algorithm;
    int delivered = 0;
    Actor actor(*model, league, resignation, params, controls, 1,
                [&](const GameRecord&, bool) { ++delivered; });
    for (int step = 0; step < kSteps; ++step) actor.step();
    model->evaluations = 0;
    for (int step = 0; step < kSteps; ++step) actor.step();
    CHECK_NEAR(model->evaluations / static_cast<float>(kSteps * kLeaves), 1, 0.2f);
    delivered = 0;
    actor.deliver_unfinished();
    CHECK((delivered < kLeaves / 2) == (algorithm == Algorithm::kGumbel));
  }
}

TEST(the_warm_up_ends_though_most_games_end_in_their_random_opening) {
  AssemblerParams params = lockstep(1);
  params.simulations = 16;
  params.self_play.leaves_per_actor = 64;
  params.self_play.random_plies = 20;
  ChannelAssembler assembler(fake("TicTacToe"), params);
  warm_up(assembler);
}

TEST(the_throttle_holds_back_whichever_side_is_ahead) {
  Throttle throttle(2, 100);
  CHECK(!throttle.wait_to_sample(10, kNoWait));  // in the warm-up
  throttle.start();
  CHECK(throttle.wait_to_sample(100, kNoWait));
  throttle.count_sampled(100);
  CHECK(!throttle.wait_to_sample(10, kNoWait));
  throttle.count_added(5);
  CHECK(throttle.wait_to_sample(10, kNoWait) && !throttle.wait_to_sample(11, kNoWait));

  throttle.count_added(200);
  std::atomic<bool> played = false;
  std::thread actor([&] { played = throttle.wait_to_play(); });
  std::this_thread::sleep_for(Seconds(0.05));
  const bool was_held = !played;
  const bool any_batch_is_granted = throttle.wait_to_sample(100'000, kNoWait);
  throttle.count_sampled(400);
  actor.join();
  CHECK(was_held && any_batch_is_granted && played);
}

TEST(closing_the_throttle_wakes_those_who_wait) {
  Throttle throttle(1, 10);
  throttle.start();
  throttle.count_added(100);
  bool may_play = true;
  std::thread actor([&] { may_play = throttle.wait_to_play(); });
  throttle.close();
  actor.join();
  CHECK(!may_play && !throttle.wait_to_sample(1, kLongWait));
}

TEST(an_exception_in_an_actor_reaches_the_learner) {
  AssemblerParams params;
  params.actors = 2;
  ChannelAssembler assembler(fake("Hex5", [](Query&) { throw std::runtime_error("on fire"); }),
                             params);
  assembler.start();
  CHECK_THROWS(assembler.wait_for_batch(1, kLongWait), "on fire");
}

TEST(the_window_grows_with_the_run_up_to_the_capacity) {
  for (const auto& [added, window] : {std::pair(200, 200), {600, 300}, {1500, 500}, {3000, 700}}) {
    AssemblerParams params = lockstep(added);
    params.replay = {.least_window = 300, .capacity = 700};
    ChannelAssembler assembler(fake("TicTacToe"), params);
    warm_up(assembler);
    CHECK_NEAR(static_cast<int>(assembler.buffer().size()), window, 12);
  }
}

TEST(stored_positions_are_small) {
  for (const auto& [name, most_bytes] : {std::pair("Connect4", 272u), {"Hex19", 2048u}}) {
    AssemblerParams params = lockstep(2000);
    params.self_play.random_plies = 12;
    ChannelAssembler assembler(fake(name), params);
    warm_up(assembler);
    const size_t bytes = assembler.buffer().bytes() / assembler.buffer().size();
    CHECK_THAT(bytes <= most_bytes, name + (" takes " + std::to_string(bytes)));
  }
}

// In TicTacToe the last plane marks the legal moves, however the board is turned.
TEST(a_draw_turns_the_planes_and_the_policy_alike) {
  ChannelAssembler assembler(fake("TicTacToe"), lockstep(1));
  warm_up(assembler);
  const Batch batch = assembler.sample(500);
  const size_t channels = batch.planes.items.size() / batch.legal.items.size();
  const int open_plane = assembler.model().encoder()->info().planes.bit_planes - 1;
  std::set<std::vector<uint8_t>> boards;
  for (size_t cell = 0; cell < batch.legal.items.size(); ++cell) {
    const bool empty = batch.planes.items[cell * channels + open_plane] == 1;
    CHECK(empty == (batch.legal.items[cell] != 0) &&
          (empty || batch.labels.at("policy").items[cell] == 0));
    if (cell % 9 == 0) boards.emplace(&batch.legal.items[cell], &batch.legal.items[cell] + 9);
  }
  CHECK(boards.size() > 2 * assembler.buffer().size());
}

// Connect6's players move twice running, and whoever moves last has won.
TEST(value_targets_are_the_movers) {
  AssemblerParams params = lockstep(1);
  params.replay.value_lambda = 1;
  const auto model = fake("Connect6");
  ChannelAssembler assembler(model, params);
  warm_up(assembler);
  const auto game = assembler.buffer().snapshot().front();
  const auto& steps = game->record.steps;
  const SampleReader reader(*model->game(), model->encoder()->info());
  const Targets targets = make_targets({{"value", 1}}, *model->game(), reader.encoder);
  for (uint32_t step = 0; step < steps.size(); ++step) {
    const Draw draw{game, step, 0};
    const Batch batch = make_batch(reader, {&draw, 1}, targets, 0);
    CHECK(steps[step].mover == (step + 1) / 2 % 2);
    CHECK_NEAR(batch.labels.at("value").items[0], steps[step].mover == steps.back().mover ? 1 : 0,
               1e-5f);
  }
}

TEST(a_value_target_mixes_the_next_one_with_the_searchs_own_value) {
  GameRecord record;
  record.returns = {1, -1};
  record.steps = {{1, 0, 0}, {2, 1, 1}, {3, 2, 0}};
  record.values = {-0.4f, 0.4f, 0.2f,  0.0f, 0.0f,
                   0.8f,  0.6f, -0.6f, 0.4f};  // two seats, and a draw
  ReplayBuffer buffer({.planes = {}, .players = 2}, 1, {.value_lambda = 0.75f}, 1);
  buffer.add(record);
  // Backwards from the result: 3/4 x 1 + 1/4 x 0.6, then 3/4 x 0.9 + 0, then 3/4 x 0.675 - 0.1.
  const std::array expected{0.40625f, -0.40625f, 0.25625f, 0.675f, -0.675f,
                            0.275f,   0.9f,      -0.9f,    0.1f};
  const std::vector<float> found = buffer.snapshot().front()->value_targets;
  CHECK(found.size() == expected.size());
  for (size_t i = 0; i < expected.size(); ++i) CHECK_NEAR(found[i], expected[i], 1e-6f);
}

TEST(records_survive_a_round_trip_and_damage_is_refused) {
  ChannelAssembler source(fake("Einstein"), lockstep(100));
  warm_up(source);
  const std::string bytes = serialize_games(source.buffer().snapshot());
  ChannelAssembler copy(fake("Einstein"), lockstep(100));
  copy.restore(bytes);
  CHECK(serialize_games(copy.buffer().snapshot()) == bytes);
  CHECK(copy.wait_for_batch(1, kNoWait));
  CHECK_THROWS(copy.restore(bytes.substr(0, bytes.size() - 1)), "cut short");
  CHECK_THROWS(ChannelAssembler(fake("Hex5"), lockstep(1)).restore(bytes), "do not fit");
}

TEST(against_the_league_only_the_learners_moves_are_recorded) {
  AssemblerParams params = lockstep(2000);
  params.league_share = 0.5;
  ChannelAssembler assembler(fake("Hex3"), params);
  const auto opponent = fake("Hex3");
  assembler.add_tournament_model("old", opponent, 0);
  warm_up(assembler);
  std::array<double, 3> games{};  // with the learner first, second, and in both seats
  for (const auto& game : assembler.buffer().snapshot()) {
    std::set<int> movers;
    for (const auto& step : game->record.steps) movers.insert(step.mover);
    ++games[movers.size() == 2 ? 2 : *movers.begin()];
  }
  const double all = games[0] + games[1] + games[2];
  CHECK_NEAR(games[0] / all, 0.25, 0.07);
  CHECK_NEAR(games[1] / all, 0.25, 0.07);
  CHECK(opponent->evaluations > 0 && assembler.league().ratings().at("old") != 0);
  CHECK_THROWS(assembler.add_tournament_model("other", fake("Hex4"), 0), "cannot play");
}

TEST(the_league_rates_its_members_and_prefers_the_strong) {
  League league(1);
  const auto replaced = fake("Hex3");
  league.add({"gone", replaced});
  league.add({"weak", replaced});
  league.add({"strong", fake("Hex3")});
  Rng rng(1);
  int strong_draws = 0;
  for (int i = 0; i < 4000; ++i) {
    const std::string name = league.draw(rng)->name;
    strong_draws += name == "strong";
    league.record(name, rng.uniform() < (name == "weak" ? 0.85 : 0.36));
  }
  CHECK(league.ratings().size() == 2 && strong_draws > 2800);
  CHECK_NEAR(league.ratings().at("weak"), -300, 120);
  CHECK_NEAR(league.ratings().at("strong"), 100, 120);
}

}  // namespace
}  // namespace polygames
