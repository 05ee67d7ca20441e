#include "cpp/search/strategy.h"

#include <stdexcept>

#include "cpp/search/gumbel.h"
#include "cpp/search/puct.h"
#include "cpp/search/uct.h"

namespace polygames {

std::unique_ptr<Strategy> make_strategy(SearchParams params, const GameInfo& game) {
  if (params.most_candidates < 2 || !(params.value_scale > 0 && params.exploration >= 0)) {
    throw std::invalid_argument("a constant of the search is out of range");
  }
  switch (params.algorithm) {
    case Algorithm::kGumbel:
      return std::make_unique<Gumbel>(game.players, params);
    case Algorithm::kPuct:
      return std::make_unique<Puct>(params);
    case Algorithm::kUct:
      return std::make_unique<Uct>();
  }
  throw std::invalid_argument("there is no such search");
}

}  // namespace polygames
