#include "cpp/selfplay/assembler.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

// The first player's values at each step, and that player's result.
GameRecord game_with(const std::vector<float>& values, float result = 0) {
  GameRecord record;
  record.returns = {result, -result};
  record.steps.resize(values.size());
  for (const float value : values) record.values.insert(record.values.end(), {value, -value, 0});
  return record;
}

GameRecord held(float value, float result = 0) { return game_with({value, value, value}, result); }

int allowed_in_1000(const Resignation& resignation) {
  Rng rng(1);
  int allowed = 0;
  for (int i = 0; i < 1000; ++i) allowed += resignation.is_allowed(rng) ? 1 : 0;
  return allowed;
}

TEST(no_game_is_resigned_until_enough_have_been_played_out) {
  Resignation resignation(0.05);
  Resignation never(0);
  for (int i = 0; i < 40; ++i) {
    CHECK(allowed_in_1000(resignation) == 0 && !resignation.is_due(held(1)));
    resignation.count_played_out(held(0.9f, 1));
    never.count_played_out(held(0.9f, 1));
  }
  CHECK_NEAR(allowed_in_1000(resignation), 900, 30);
  CHECK(allowed_in_1000(never) == 0);
  CHECK(resignation.is_due(held(0.81f)) && resignation.is_due(held(-0.81f)));
  CHECK(!resignation.is_due(held(0.79f)) && !resignation.is_due(game_with({1, 1})));
  CHECK(!resignation.is_due(game_with({1, 0.5f, 1})));
}

TEST(the_threshold_follows_the_leads_that_were_not_won) {
  Resignation resignation(0.05);
  // The second player leads by 0.801 to 0.999, and then draws or loses.
  for (int i = 1; i < 200; ++i) {
    resignation.count_played_out(held(-0.8f - 0.001f * static_cast<float>(i * 7 % 200), i % 2));
  }
  CHECK(!resignation.is_due(held(0.9895f)) && resignation.is_due(held(0.9905f)));

  const ResignationCounts before = resignation.counts();
  resignation.count_played_out(held(0.995f, -1));
  for (int i = 0; i < 200; ++i) resignation.count_played_out(held(1, 1));
  CHECK(resignation.is_due(held(0.81f)));
  CHECK(resignation.counts().checked == before.checked + 201);
  CHECK(resignation.counts().wrong == before.wrong + 1);
}

// Its network is sure that the first player wins, and in Hex that player often does not.
std::unique_ptr<ChannelAssembler> overconfident(const char* game, bool finishes_resigned) {
  const auto model = std::make_shared<testing::FakeModel>(load_game(game), [](Query& query) {
    const float value = query.position.state().player() == 0 ? 0.9f : -0.9f;
    query.value.returns = {value, -value};
  });
  model->update({}, {});
  AssemblerParams params{.lockstep = true, .simulations = 4, .self_play = {}, .replay = {}};
  params.self_play.false_resignations = 0.9;  // so that the threshold stays under that
  params.self_play.finishes_resigned = finishes_resigned;
  params.warmup = params.replay.least_window = 6000;
  auto assembler = std::make_unique<ChannelAssembler>(model, params);
  assembler->start();
  CHECK(assembler->wait_for_batch(1, Seconds(60)));
  return assembler;
}

TEST(a_resigned_game_keeps_its_value_and_a_true_last_position) {
  const auto assembler = overconfident("Hex5", true);
  uint64_t resigned = 0;
  for (const auto& game : assembler->buffer().snapshot()) {
    const GameRecord& record = game->record;
    if (record.steps.size() == record.moves.size()) continue;
    ++resigned;
    CHECK(record.steps.size() == 3);
    CHECK_NEAR(record.returns[0], 0.9f, 1e-4f);
    Playthrough line(assembler->model().game());
    for (const Action move : record.moves) line.apply(move);
    CHECK(line.state().is_over());
  }
  CHECK(resigned > 20 && resigned == assembler->stats().resignation.resigned);
}

TEST(a_resigned_game_that_need_not_be_finished_ends_with_that_move) {
  const auto assembler = overconfident("Hex5", false);
  uint64_t resigned = 0;
  for (const auto& game : assembler->buffer().snapshot()) {
    const GameRecord& record = game->record;
    if (record.ending != GameRecord::Ending::kResigned) continue;
    ++resigned;
    CHECK(record.steps.size() == 3 && record.moves.size() == 3);
    CHECK_NEAR(record.returns[0], 0.9f, 1e-4f);
  }
  CHECK(resigned > 20 && resigned == assembler->stats().resignation.resigned);
}

}  // namespace
}  // namespace polygames
