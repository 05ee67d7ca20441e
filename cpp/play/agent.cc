#include "cpp/play/agent.h"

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

}  // namespace

SearchAgent::SearchAgent(std::shared_ptr<Model> model, SearchParams search, Budget budget)
    : model_(std::move(model)), search_(search), budget_(budget) {
  budget.check();
}

std::unique_ptr<SearchBot> SearchAgent::new_search_bot(const Playthrough& opening,
                                                       uint64_t seed) const {
  model_->require_game(opening.game());
  return std::make_unique<SearchBot>(*model_, search_, budget_, opening, seed);
}

std::unique_ptr<Bot> ExternalAgent::new_bot(const Playthrough& /*opening*/,
                                            uint64_t /*seed*/) const {
  return std::make_unique<ExternalBot>(new_game_());
}

}  // namespace polygames
