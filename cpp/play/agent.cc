#include "cpp/play/agent.h"

#include "cpp/play/temperature.h"

namespace polygames {
namespace {

class ExternalBot final : public Bot {
 public:
  explicit ExternalBot(ExternalAgent::ChooseMove choose) : choose_(std::move(choose)) {}

  std::optional<Decision> decide(const Playthrough& game, Batcher& /*batcher*/) override {
    const auto answer = choose_(game);
    if (const auto* move = std::get_if<std::string>(&answer)) {
      return game.state().parse_action(*move);
    }
    return std::get<Concession>(answer);
  }

 private:
  ExternalAgent::ChooseMove choose_;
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
    return sample_candidate(result, driver().search().root().state(), temperature_, rng_);
  }

  float temperature_;
  Rng rng_;
};

}  // namespace

SearchAgent::SearchAgent(std::shared_ptr<Model> model, SearchParams search, Budget budget,
                         float temperature)
    : model_(std::move(model)), search_(search), budget_(budget), temperature_(temperature) {
  budget.check();
}

std::unique_ptr<SearchBot> SearchAgent::new_search_bot(const Playthrough& opening,
                                                       uint64_t seed) const {
  model_->require_game(opening.game());
  return std::make_unique<SamplingBot>(*model_, search_, budget_, opening, seed, temperature_);
}

std::unique_ptr<Bot> ExternalAgent::new_bot(const Playthrough& /*opening*/,
                                            uint64_t /*seed*/) const {
  return std::make_unique<ExternalBot>(new_game_());
}

}  // namespace polygames
