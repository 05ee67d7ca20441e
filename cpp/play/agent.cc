#include "cpp/play/agent.h"

#include "cpp/hidden/seat_bot.h"
#include "cpp/play/temperature.h"

namespace polygames {
namespace {

class ExternalBot final : public Bot {
 public:
  ExternalBot(ExternalAgent::ChooseMove choose, uint64_t seed)
      : choose_(std::move(choose)), rng_(seed) {}

  std::optional<Decision> decide(const Playthrough& game, Batcher& /*batcher*/) override {
    const std::optional<Playthrough> shown =
        game.game().info().hides_information ? drawn_to_fit(game, rng_.next()) : game;
    if (Actions scratch; !shown) return random_action(game.state(), rng_, scratch);
    const auto answer = choose_(*shown);
    if (const auto* move = std::get_if<std::string>(&answer)) {
      return game.state().parse_action(*move);
    }
    return std::get<Concession>(answer);
  }

 private:
  ExternalAgent::ChooseMove choose_;
  Rng rng_;
};

class SamplingBot final : public SearchBot {
 public:
  SamplingBot(Model& model, SearchParams params, Budget budget, const Playthrough& opening,
              uint64_t seed, float temperature)
      : SearchBot(model, params, budget, opening, seed),
        temperature_(temperature),
        rng_(seed + 1) {}

 private:
  int choose(const SearchResult& result) override {
    return sample_candidate(result, searcher().root().state(), temperature_, rng_);
  }

  float temperature_;
  Rng rng_;
};

}  // namespace

SearchAgent::SearchAgent(std::shared_ptr<Model> model, SearchParams search, Budget budget,
                         float temperature)
    : model_(std::move(model)), search_(search), budget_(budget), temperature_(temperature) {
  budget.check();
  budget_.ranks_moves = temperature > 0;
}

std::unique_ptr<AnalysingBot> SearchAgent::new_analyst(const Playthrough& opening,
                                                       uint64_t seed) const {
  Budget budget = budget_;
  budget.values_forced_moves = budget.ranks_moves = true;
  return make_bot(opening, budget, seed);
}

std::unique_ptr<AnalysingBot> SearchAgent::make_bot(const Playthrough& opening, Budget budget,
                                                    uint64_t seed) const {
  model_->require_game(opening.game());
  if (opening.game().info().hides_information) {
    return std::make_unique<SeatBot>(*model_, budget, temperature_, seed);
  }
  return std::make_unique<SamplingBot>(*model_, search_, budget, opening, seed, temperature_);
}

std::unique_ptr<Bot> ExternalAgent::new_bot(const Playthrough& /*opening*/, uint64_t seed) const {
  return std::make_unique<ExternalBot>(new_game_(), seed);
}

}  // namespace polygames
