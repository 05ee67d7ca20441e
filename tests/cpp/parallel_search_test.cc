#include "cpp/play/parallel_search.h"

#include <stdexcept>

#include "cpp/evaluator/rollout.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

using testing::after;
using testing::FakeModel;

constexpr int kEndless = 1'000'000'000;

SearchResult finish(ParallelSearch& search) {
  CHECK(search.wait(std::chrono::seconds(100)));
  return search.result();
}

uint64_t visits(const SearchResult& result) {
  uint64_t total = 0;
  for (const Candidate& candidate : result.candidates) total += candidate.visits;
  return total;
}

TEST(threads_make_exactly_the_simulations_asked_for) {
  const auto game = load_game("Hex7", {});
  const std::vector<std::shared_ptr<Model>> models{std::make_shared<FakeModel>(game),
                                                   std::make_shared<RolloutModel>(game)};
  for (const auto& model : models) {
    for (const int leaves : {1, 8}) {
      ParallelSearch search(model, {.threads = 4, .leaves_per_thread = leaves}, 1);
      search.start(after(game, {}), {1001});
      const SearchResult result = finish(search);
      CHECK(result.simulations == 1001);
      CHECK(visits(result) == 1001);
    }
  }
}

TEST(the_tree_is_kept_only_while_the_game_goes_on) {
  const auto game = load_game("Connect4", {});
  ParallelSearch search(std::make_shared<FakeModel>(game), {.threads = 2}, 1);
  search.start(after(game, {}), {2000});
  finish(search);
  search.start(after(game, {"4"}), {10});
  CHECK(visits(finish(search)) > 100);
  search.start(after(game, {"3"}), {10});
  CHECK(visits(finish(search)) == 10);
}

TEST(a_search_ends_when_its_tree_is_full) {
  constexpr size_t kBytes = 1 << 20;
  const auto game = load_game("Hex9", {});
  ParallelSearch search(std::make_shared<FakeModel>(game), {.threads = 3, .bytes = kBytes}, 1);
  search.start(after(game, {}), {kEndless});
  const size_t bytes = 2 * finish(search).nodes * sizeof(Node);
  CHECK(kBytes / 2 < bytes && bytes <= kBytes);
}

TEST(a_search_that_is_stopped_at_once_still_has_a_move) {
  const auto game = load_game("Hex9", {});
  ParallelSearch search(std::make_shared<FakeModel>(game), {.threads = 2}, 1);
  search.start(after(game, {}), {kEndless}, {"a1", "b2"});
  search.stop();
  CHECK(finish(search).candidates.size() == 2);
}

TEST(separate_trees_agree_on_a_proven_win) {
  const auto game = load_game("Connect4", {});
  ParallelSearch search(std::make_shared<RolloutModel>(game), {.threads = 3}, 1);
  search.start(after(game, {"4", "4", "3", "3"}), {300'000});
  const Candidate best = finish(search).best();
  CHECK(best.proven && best.value == 1);
  CHECK(best.line.front() == "2" || best.line.front() == "5");
}

TEST(an_evaluator_that_throws_ends_the_search_and_not_the_next) {
  const auto game = load_game("Hex7", {});
  std::atomic<int> calls = 0;
  const auto fail_once = [&](Query&) {
    if (++calls == 50) throw std::runtime_error("no answer");
  };
  ParallelSearch search(std::make_shared<FakeModel>(game, fail_once), {.threads = 3}, 1);
  search.start(after(game, {}), {kEndless});
  CHECK_THROWS(finish(search), "no answer");
  search.start(after(game, {}), {100});
  CHECK(visits(finish(search)) == 100);
}

}  // namespace
}  // namespace polygames
