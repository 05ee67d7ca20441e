#include "cpp/alphabeta/search.h"
#include "cpp/network/dispatch.h"
#include "cpp/play/parallel_search.h"
#include "games/core/registry.h"
#include "games/core/survey.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames::alphabeta {
namespace {

// Its value and policy are arbitrary, and read every cell's code. With no `spread` they are flat.
std::shared_ptr<TableModel> arbitrary_tables(const std::shared_ptr<const Game>& game,
                                             float spread = 0.05f) {
  const auto& encoder = game->encoders().back();
  const PlaneShape& shape = encoder->info().planes;
  const int cells = shape.cells(), logits = encoder->info().logits();
  Rng rng(0);
  network::Weights weights;
  const auto add = [&](const std::string& name, const std::vector<int32_t>& lengths, auto draw) {
    network::Tensor& tensor = weights[name] = {lengths, {}};
    const int count = lengths[0] * (lengths.size() > 1 ? lengths[1] : 1);
    for (int i = 0; i < count; ++i) tensor.values.push_back(static_cast<float>(draw(i)));
  };
  const auto weight = [&](int) { return spread * (2 * rng.uniform() - 1); };
  const auto key = [&](int) { return rng.below(1 << tables::kHashBits) | 1; };
  const int inputs = (shape.bit_planes + shape.field_planes) * cells + shape.number_planes;
  add("value.rows", {256, tables::kRowLanes}, weight);
  add("value.planes", {shape.channels(), tables::kRowLanes}, weight);
  add("value.gains", {shape.channels(), tables::kRowLanes}, [](int) { return 1; });
  add("value.placed", {inputs, tables::kRowLanes}, weight);
  add("moves.rows", {256}, weight);
  add("moves.biases", {logits}, weight);
  add("layout.scales", {shape.channels()}, [](int) { return 4; });
  add("layout.code_keys", {shape.channels()}, key);
  add("layout.piece_keys", {shape.channels()}, key);
  add("layout.tuple_places", {cells, 1}, [](int cell) { return cell; });
  add("layout.tuple_keys", {cells, 1}, key);
  add("layout.tuple_salts", {cells}, key);
  add("layout.move_rays", {logits, 2}, [&](int logit) { return logit % cells; });
  add("layout.move_salts", {logits, tables::kMoveRows}, key);
  auto model = std::make_shared<TableModel>(game, encoder, *network::best_kernels().kernels);
  model->update(std::move(weights), {});
  return model;
}

// For `player`.
int minimax(TableRunner& runner, const State& state, Player player, int depth, int ply) {
  if (state.is_over()) return static_cast<int>(state.returns()[player]) * (kWin - ply);
  const int sign = state.player() == player ? 1 : -1;
  if (depth == 0) {
    return sign * std::clamp(runner.score(Position(state, 0)), -kMostGuess, kMostGuess);
  }
  Actions actions;
  state.legal_actions(actions);
  int best = -kBeyond;
  for (const Action action : actions) {
    const std::unique_ptr<State> next = state.clone();
    next->apply(action);
    best = std::max(best, minimax(runner, *next, state.player(), depth - 1, ply + 1));
  }
  return sign * best;
}

int minimax(const TableModel& model, const State& state, int depth) {
  TableRunner runner(model);
  runner.refresh();
  return minimax(runner, state, state.player(), depth, 0);
}

SearchResult searched(const TableModel& model, const Playthrough& line, Budget budget) {
  TranspositionTable table(1 << 20);
  Search search(model, table);
  search.reset(line);
  search.run({.budget = budget});
  return search.result(true);
}

// With one table for a whole game, so that it holds what other paths have left there.
int compare_in_a_random_game(const std::shared_ptr<const Game>& game, double choices, Rng& rng) {
  constexpr double kLeaves = 3000;
  constexpr int kPositions = 5;
  const auto model = arbitrary_tables(game);
  const int depth = std::clamp(static_cast<int>(std::log(kLeaves) / std::log(choices)), 2, 6);
  Actions actions;
  Playthrough whole(game), line(game);
  while (!whole.state().is_over()) whole.apply(random_action(whole.state(), rng, actions));
  const int plies = whole.state().ply(), middle = rng.below(plies);
  TranspositionTable table(1 << 16);
  Search search(*model, table, false);
  search.reset(line);
  int compared = 0;
  for (const Action action : whole.actions()) {
    const State& state = line.state();
    if (std::abs(state.ply() - middle) < kPositions / 2 || plies - state.ply() < kPositions) {
      search.run(
          {.budget = {.simulations = 1 << 30, .values_forced_moves = true}, .last_depth = depth});
      CHECK_THAT(search.score() == minimax(*model, state, depth),
                 game->info().name + " at ply " + std::to_string(state.ply()));
      ++compared;
    }
    line.apply(action);
    search.apply(action);
  }
  return compared;
}

TEST(without_pruning_alpha_beta_gives_the_minimax_value_in_every_family) {
  Rng rng(1);
  int covered = 0;
  for (const Family& family : families()) {
    const auto game = load_game(family.examples.front());
    const Survey traits = survey(*game, 1);
    if (!game->info().is_two_player_zero_sum() || traits.has_chance) continue;
    CHECK(compare_in_a_random_game(game, traits.choices, rng) > 0);
    ++covered;
  }
  CHECK(covered >= 18);
}

TEST(scores_that_rest_on_a_repetition_are_not_taken_for_other_paths) {
  const auto game = load_game("Chess");
  const auto model = arbitrary_tables(game);
  // Only the kings can move, each between two cells.
  const std::string locked = "k1b5/1p1p4/pP1P4/P7/p7/Pp1p4/1P1P4/K1B5 w - - 0 1";
  TranspositionTable table(1 << 16);
  Search search(*model, table, false);
  Playthrough line(game, locked);
  for (Actions actions; !line.state().is_over(); line.apply(actions.front())) {
    line.state().legal_actions(actions);
    search.reset(line);
    for (const int depth : {3, 6, 9}) {
      search.run(
          {.budget = {.simulations = 1 << 30, .values_forced_moves = true}, .last_depth = depth});
      CHECK(search.score() == minimax(*model, line.state(), depth));
    }
  }
  CHECK(line.state().ply() == 8);
}

TEST(alpha_beta_gives_a_mate_its_length_and_its_line) {
  const auto game = load_game("Chess");
  Playthrough line(game, "k7/8/2K5/8/8/8/8/7R w - - 0 1");
  const Candidate best = searched(*arbitrary_tables(game), line, {2000}).best();
  CHECK(best.proven && best.value == 1 && best.proof_plies == 3 && best.line.size() == 3);
  for (const std::string& move : best.line) line.play(move);
  CHECK(line.state().returns()[0] == 1);
}

TEST(a_win_that_the_pruned_search_proves_is_one) {
  int proofs = 0;
  for (const char* name : {"Connect4", "Minishogi", "KyotoShogi", "Breakthrough_5_5"}) {
    const auto game = load_game(name);
    const auto model = arbitrary_tables(game);
    Rng rng(2);
    Actions scratch;
    for (Playthrough line(game); !line.state().is_over();
         line.apply(random_action(line.state(), rng, scratch))) {
      const Candidate best = searched(*model, line, {50}).best();
      if (!best.proven || best.proof_plies > 3) continue;
      const int score = minimax(*model, line.state(), best.proof_plies);
      CHECK(is_proven(score) && (score > 0) == (best.value > 0));
      ++proofs;
    }
  }
  CHECK(proofs > 5);
}

TEST(alpha_beta_takes_the_mean_where_chance_moves) {
  const auto game = load_game("Einstein");
  Playthrough line(game);
  Rng rng(3);
  for (Actions scratch; line.state().player() == kChance;) {
    line.apply(random_action(line.state(), rng, scratch));
  }
  const SearchResult result = searched(*arbitrary_tables(game, 0), line, {100, 0, 0, true});
  CHECK(result.depth > 0 && result.value.returns[0] == 0);
}

TEST(threads_of_alpha_beta_keep_to_a_budget_stop_when_told_and_heed_a_list_of_moves) {
  const auto game = load_game("Chess");
  ParallelSearch search(arbitrary_tables(game), {.threads = 3, .bytes = 1 << 20}, 1);
  const auto finished = [&] {
    CHECK(search.wait(std::chrono::seconds(100)));
    return search.result();
  };
  search.start(Playthrough(game), {300});
  const SearchResult result = finished();
  CHECK(result.simulations == 300 && result.depth > 2 && result.candidates.size() == 20);
  CHECK(std::ranges::max(result.candidates, {}, &Candidate::policy).action == result.best().action);
  search.start(testing::after(game, {"e2e4"}), {1'000'000'000}, {"a7a6", "h7h5"});
  search.stop();
  CHECK(finished().candidates.size() == 2);
}

}  // namespace
}  // namespace polygames::alphabeta
