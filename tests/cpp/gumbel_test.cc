#include "cpp/search/gumbel.h"

#include <cmath>
#include <fstream>
#include <sstream>

#include "cpp/search/search.h"
#include "games/core/game.h"
#include "tests/cpp/check.h"

namespace polygames {
namespace {

// The game of tests/mctx_reference.py. No search reaches its end, and so none finds a proof.
class Endless final : public CopyableState<Endless> {
 public:
  explicit Endless(int moves) : moves_(moves) {}

  Player mover() const override { return ply() % 2; }
  void add_actions(Actions& actions) const override {
    for (Action action = 0; action < moves_; ++action) actions.push_back(action);
  }
  void play(Action action) override { position_ = (31 * position_ + action + 1) % 997; }
  Returns result() const override { return {}; }
  uint64_t hash() const override { return position_; }
  std::string action_name(Action action) const override { return std::to_string(action); }
  Board board() const override { return {}; }
  void encode(Player, Planes&) const {}
  int logit(Action action) const { return action; }

 private:
  int moves_;
  int position_ = 0;
};

void evaluate(Leaf& leaf) {
  const State& state = leaf.position.state();
  const auto position = static_cast<double>(state.hash());
  leaf.logits.clear();
  for (const Action action : leaf.actions) {
    leaf.logits.push_back(static_cast<float>(2 * std::sin((position + 1) * (action + 1))));
  }
  const auto value = static_cast<float>(0.8 * std::cos(position * position));
  leaf.value.returns[state.player()] = value;
  leaf.value.returns[1 - state.player()] = -value;
}

SearchResult search(int moves, int simulations, uint64_t seed) {
  const Game game({.name = "Endless", .max_actions = moves, .max_plies = 1000, .cyclic = true},
                  Endless(moves),
                  {.planes = {.width = 1, .height = 1, .bit_planes = 1}, .extra_logits = moves});
  Search search(game,
                {.algorithm = Algorithm::kGumbel, .explore = true, .prunes_candidates = false}, 0);
  search.reset({game.start(), 0}, seed);
  search.begin({simulations});
  for (Leaf leaf(game.start(), 0); search.step(leaf) == Search::Step::kLeaf; search.take(leaf)) {
    evaluate(leaf);
  }
  return search.result();
}

TEST(gumbel_gives_the_visits_and_the_policy_target_of_mctx) {
  std::ifstream file(TEST_DATA "/mctx.txt");
  int searches = 0;
  for (std::string line; std::getline(file, line);) {
    std::istringstream numbers(line);
    int moves = 0;
    int simulations = 0;
    uint64_t seed = 0;
    if (!(numbers >> moves >> simulations >> seed)) continue;
    for (const Candidate& move : search(moves, simulations, seed).candidates) {
      uint32_t visits = 0;
      float policy = 0;
      numbers >> visits >> policy;
      CHECK_THAT(move.visits == visits && std::abs(move.policy - policy) < 1e-4f,
                 "move " + std::to_string(move.action) + " differs from " + line);
    }
    ++searches;
  }
  CHECK(searches == 27);
}

TEST(a_candidate_that_is_proven_lost_is_replaced_by_the_last_one_dropped) {
  const Node root{.mover = 0};
  std::array children{Node{.prior = 0.4f}, Node{.prior = 0.3f}, Node{.prior = 0.2f},
                      Node{.prior = 0.1f}};
  gumbel::SequentialHalving halving(gumbel::Params{});
  halving.begin(children, 8, nullptr);
  for (const int child : {0, 1, 2, 3, 0, 1}) CHECK(halving.select(root, children) == child);
  children[0].proof = Proof::kLoss;
  for (const int child : {1, 2}) CHECK(halving.select(root, children) == child);
  children[2].visits = 1;
  children[2].mean = 1;
  CHECK(halving.winner(root, children) == 2);
}

TEST(pruning_leaves_out_moves_that_no_value_could_bring_to_the_top) {
  const std::array spread{-9.0f, 1.0f, -4.0f, 0.0f, -5.0f};
  CHECK(gumbel::count_candidates(spread, 16, {{.prunes_candidates = false}}) == 5);
  CHECK(gumbel::count_candidates(spread, 16, {}) == 3);
  CHECK(gumbel::count_candidates(spread, 400, {{.most_candidates = 4}}) == 4);
  CHECK(gumbel::count_candidates(spread, 400, {}) == 5);
  CHECK(gumbel::count_candidates(std::array{0.0f, -20.0f, -30.0f}, 16, {}) == 2);
  const std::vector<float> level(81);
  for (const auto& [simulations, count] : {std::pair(0, 1), {1, 1}, {2, 2}, {16, 8}, {64, 16}}) {
    CHECK(gumbel::count_candidates(level, simulations, {}) == count);
  }
}

TEST(halving_shares_the_budget_among_its_rounds) {
  CHECK(gumbel::visits_per_round(0, 1, 1) == 1);
  CHECK(gumbel::visits_per_round(1, 1, 1) == 1);
  CHECK(gumbel::visits_per_round(32, 7, 7) == 1);
  CHECK(gumbel::visits_per_round(32, 7, 4) == 2);
  CHECK(gumbel::visits_per_round(32, 7, 2) == 5);
  CHECK(gumbel::visits_per_round(200, 16, 16) == 3);
}

TEST(an_unvisited_move_is_valued_like_its_siblings_and_not_at_zero) {
  const Node node{.estimate = -0.8f, .mover = 0};
  const std::array children{Node{.prior = 0.5f, .mean = -0.8f, .visits = 4}, Node{.prior = 0.5f}};
  std::vector<float> policy;
  gumbel::improved_policy(node, children, {}, policy);
  CHECK_NEAR(policy[1], 0.5f, 1e-4f);
}

}  // namespace
}  // namespace polygames
