#include "cpp/play/match.h"

#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

using testing::FakeModel;

Outcome play(const std::shared_ptr<const Game>& game, std::shared_ptr<const Agent> first,
             std::shared_ptr<const Agent> second) {
  Match match({std::move(first), std::move(second)}, {{Playthrough(game), {0, 1}, 1}}, 1, 1);
  return match.next(std::chrono::seconds(60)).value().second;
}

std::shared_ptr<const Agent> external(ExternalAgent::ChooseMove choose) {
  return std::make_shared<ExternalAgent>([choose] { return choose; });
}

TEST(a_search_keeps_its_subtree_against_any_opponent) {
  const auto game = load_game("Hex5");
  const auto model = std::make_shared<FakeModel>(game, [](Query& query) {
    Rng opinion(query.position.state().hash());
    for (float& logit : query.logits) logit = static_cast<float>(3 * opinion.uniform());
  });
  const auto searching = [&](const std::shared_ptr<Model>& own, int simulations) {
    return std::make_shared<SearchAgent>(own, SearchParams{Algorithm::kPuct}, Budget{simulations});
  };
  const Outcome against_ours =
      play(game, searching(model, 200), searching(std::make_shared<FakeModel>(game), 50));
  const int evaluations = model->evaluations.exchange(0);

  const auto same_moves = external(
      [&](const Playthrough& line) { return against_ours.moves.at(line.actions().size()); });
  CHECK(play(game, searching(model, 200), same_moves).moves == against_ours.moves);
  CHECK(model->evaluations == evaluations && against_ours.moves.size() > 8);
}

TEST(a_concession_loses_the_game) {
  const auto game = load_game("Hex3");
  const auto opener = external([](const Playthrough&) { return "b2"; });
  for (const bool is_forfeit : {false, true}) {
    const auto quitter =
        external([=](const Playthrough&) { return Concession{is_forfeit, "why"}; });
    const Outcome outcome = play(game, opener, quitter);
    CHECK(outcome.moves == std::vector<std::string>{"b2"} && outcome.remark == "why");
    CHECK(outcome.returns[0] == 1 && outcome.returns[1] == -1);
    CHECK(outcome.forfeit_seat == (is_forfeit ? std::optional<Player>(1) : std::nullopt));
  }
  CHECK_THROWS(play(game, opener, opener), "not a legal move");
}

}  // namespace
}  // namespace polygames
