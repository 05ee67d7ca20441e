#include <set>

#include "cpp/evaluator/rollout.h"
#include "cpp/play/analysis.h"
#include "cpp/search/puct.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

using testing::after;
using testing::FakeModel;

constexpr std::array kAlgorithms{Algorithm::kGumbel, Algorithm::kPuct, Algorithm::kUct};

SearchResult search(const std::shared_ptr<const Game>& game, const Playthrough& line,
                    Algorithm algorithm, int simulations) {
  std::shared_ptr<Model> model = std::make_shared<FakeModel>(game);
  if (algorithm == Algorithm::kUct) model = std::make_shared<RolloutModel>(game);
  return analyze({model, {algorithm}, {simulations}}, {&line, 1}, 1, [] {}).front();
}

std::string chosen(const Playthrough& line, const SearchResult& result) {
  return line.state().action_name(result.best().action);
}

const SearchResult& finish(SearchDriver& driver, int simulations) {
  Batcher batcher;
  for (driver.search().begin({simulations}); driver.advance(batcher);) batcher.evaluate();
  return driver.search().result();
}

TEST(every_search_finds_a_win_in_three_plies) {
  const auto game = load_game("Connect4");
  const Playthrough line = after(game, {"3", "3", "4", "4"});
  for (const Algorithm algorithm : kAlgorithms) {
    const SearchResult result = search(game, line, algorithm, 5000);
    CHECK(chosen(line, result) == "2" || chosen(line, result) == "5");
    CHECK(result.value.returns[0] == 1 && result.value.returns[1] == -1);
    CHECK(result.simulations < 5000);
  }
}

TEST(threats_prove_a_win_before_any_simulation) {
  const auto game = load_game("Connect4");
  const Playthrough line = after(game, {"3", "3", "4", "4"});
  const SearchResult result = search(game, line, Algorithm::kPuct, 50);
  CHECK(result.simulations == 0 && result.best().proven && result.best().proof_plies == 3);
  CHECK(chosen(line, result) == "2" || chosen(line, result) == "5");
  CHECK(search(game, line, Algorithm::kPuct, 49).simulations > 0);
}

// Column 1 is full, so a child's index is not its action.
TEST(every_search_blocks_a_threat_for_the_second_player) {
  const auto game = load_game("Connect4");
  const Playthrough line = after(game, {"1", "1", "1", "1", "1", "1", "7", "4", "7", "4", "7"});
  for (const Algorithm algorithm : kAlgorithms) {
    CHECK(chosen(line, search(game, line, algorithm, 200)) == "7");
  }
}

// A position's value is that of the first move, so the best is found only if halving waits for it.
TEST(a_sweep_is_one_batch_and_halves_as_single_leaves_do) {
  const auto game = load_game("Hex7");
  for (uint64_t seed = 0; seed < 20; ++seed) {
    FakeModel model(game, [&](Query& query) {
      if (query.path.size() == 1) return;
      const auto worth = static_cast<float>(Rng(seed + 100 * query.path[1]).uniform());
      query.value.returns[0] = query.path.size() % 2 == 0 ? -worth : worth;
      query.value.returns[1] = -query.value.returns[0];
    });
    const Position start = Playthrough(game).position(model.history());
    SearchDriver single(model, {}, start, seed);
    SearchDriver sweeping(model, {.batches_sweeps = true}, start, seed);
    std::vector<size_t> sizes;
    Batcher batcher;
    for (sweeping.search().begin({32}); sweeping.advance(batcher); batcher.evaluate()) {
      sizes.push_back(batcher.size());
    }
    CHECK((sizes == std::vector<size_t>{1, 16, 8, 4, 4}));
    const SearchResult& found = sweeping.search().result();
    const SearchResult& expected = finish(single, 32);
    CHECK(found.choice == expected.choice);
    CHECK(std::ranges::equal(found.candidates, expected.candidates, [](auto& a, auto& b) {
      return a.visits == b.visits && std::abs(a.policy - b.policy) < 1e-5f;
    }));
  }
}

TEST(batched_sweeps_leave_nothing_under_way_through_chance_and_proofs) {
  Rng rng(1);
  Actions scratch;
  for (const char* name : {"TicTacToe", "Connect4", "Einstein", "DiceRace", "Go5"}) {
    const auto game = load_game(name);
    FakeModel model(game);
    for (int games = 0; games < 10; ++games) {
      SearchDriver driver(model, {.explore = true, .batches_sweeps = true},
                          Playthrough(game).position(model.history()), rng.next());
      Search& search = driver.search();
      while (!search.root().state().is_over()) {
        const State& state = search.root().state();
        if (state.player() == kChance) {
          search.apply(state.draw_outcome(rng, scratch));
          continue;
        }
        const int budget = 1 + rng.below(60);
        const SearchResult& result = finish(driver, budget);
        const Node& root = search.tree().root();
        CHECK(std::cmp_equal(result.simulations, budget) || root.is_proven() ||
              root.child_count == 1);
        for (NodeId id = 0; id < search.tree().size(); ++id) {
          CHECK(search.tree()[id].virtual_losses == 0);
        }
        search.apply(result.best().action);
      }
    }
  }
}

TEST(tic_tac_toe_is_proven_a_draw) {
  const auto game = load_game("TicTacToe");
  const SearchResult result = search(game, Playthrough(game), Algorithm::kPuct, 2'000'000);
  CHECK(result.simulations < 2'000'000 && result.value.draw == 1);
}

// A risk wins three times in four, and the turn stays with the mover after a hit.
TEST(chance_is_averaged_and_a_repeated_turn_keeps_its_sign) {
  const auto game = load_game("DiceRace");
  const Playthrough line =
      after(game, {"idle", "step", "risk", "hit", "risk", "hit", "idle", "idle"});
  CHECK(line.state().player() == 1);  // on 1, and the next is on 4 and sure to win
  for (const Algorithm algorithm : kAlgorithms) {
    const SearchResult result = search(game, line, algorithm, 20000);
    CHECK(chosen(line, result) == "risk");
    CHECK_NEAR(result.value.returns[1], 0.5625f * 1 - 0.4375f * 0.5f, 0.06f);
    CHECK_NEAR(result.value.returns[2], 0.4375f * 1 - 0.5625f * 0.5f, 0.06f);
    CHECK_NEAR(result.value.returns[0], -0.5f, 0.06f);
  }
}

TEST(a_proven_move_needs_no_evaluation) {
  const auto game = load_game("Connect4");
  const auto model = std::make_shared<FakeModel>(game);
  const Playthrough line = after(game, {"4", "1", "4", "1", "4", "1"});
  CHECK(chosen(line, analyze({model, {}, {32}}, {&line, 1}, 1, [] {}).front()) == "4");
  CHECK(model->evaluations == 0);
}

TEST(a_reused_subtree_is_not_evaluated_again_and_keeps_the_schedule) {
  const auto game = load_game("Hex5");
  int roots = 0;
  FakeModel model(game, [&](Query& query) { roots += query.path.size() == 1; });
  SearchDriver driver(model, {}, {game->start(), 0}, 1);
  for (int move = 0; move < 3; ++move) {
    const SearchResult& result = finish(driver, 64);
    CHECK(result.simulations == 64);
    float total = 0;
    for (const Candidate& candidate : result.candidates) total += candidate.policy;
    CHECK_NEAR(total, 1, 1e-5f);
    driver.search().apply(result.best().action);
  }
  CHECK(roots == 1);
}

TEST(gumbel_noise_is_fresh_for_each_search_and_stays_out_of_the_target) {
  FakeModel model(load_game("Hex5"));
  for (const bool explore : {true, false}) {
    SearchDriver driver(model, {.explore = explore}, {model.game()->start(), 0}, 1);
    std::set<int> choices;
    for (int i = 0; i < 10; ++i) {
      const SearchResult& result = finish(driver, 4);
      choices.insert(result.choice);
      for (const Candidate& move : result.candidates) CHECK_NEAR(move.policy, 1 / 25.0f, 1e-5f);
    }
    CHECK(explore ? choices.size() > 4 : choices.size() == 1);
  }
}

TEST(puct_plays_the_best_lower_bound_among_the_moves_with_enough_visits) {
  const auto choice_against_the_favourite = [](uint32_t visits, float mean) {
    const std::array children{Node{.prior = 0.9f, .mean = 0.1f, .visits = 100},
                              Node{.prior = 0.1f, .mean = mean, .visits = visits}};
    std::vector<float> policy;
    return Puct(SearchParams{}).conclude({.mover = 0}, children, policy);
  };
  // The favourite's bound is 0.1 - 0.4 / 10, and with 16 visits a bound is 0.1 below its mean.
  CHECK(choice_against_the_favourite(16, 0.17f) == 1);
  CHECK(choice_against_the_favourite(16, 0.15f) == 0);
  CHECK(choice_against_the_favourite(14, 0.9f) == 0);
}

TEST(a_game_cut_off_at_its_limit_gives_nobody_anything) {
  Playthrough line(load_game("DiceRace"));
  while (!line.state().is_over()) line.play("idle");
  CHECK(line.state().ply() == 200 && line.state().returns() == Returns{});
}

}  // namespace
}  // namespace polygames
