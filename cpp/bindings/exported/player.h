// What an exported player is made of, whether it is WebAssembly or one file of C++.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cpp/evaluator/evaluator.h"
#include "cpp/network/kernels.h"
#include "cpp/search/result.h"
#include "games/core/extra_planes.h"
#include "games/core/playthrough.h"

namespace polygames::exported {

// A built-in game or, with no name, the user's own in C++.
std::shared_ptr<const Game> registered_game(std::string_view name, const GameOptions& options);
// One whose rules were compiled from Python. It is defined only beside such rules.
std::shared_ptr<const Game> compiled_game(std::string_view constants);

class Player {
 public:
  // Of the default network: in floats if `is_exact`, and otherwise a quicker one, or null.
  using MakeModel =
      std::function<std::shared_ptr<Model>(std::shared_ptr<const Encoder>, bool is_exact)>;

  Player(const std::shared_ptr<const Game>& game, size_t encoder_index, const ExtraPlanes& extra,
         std::string_view weights, const network::Kernels& kernels, const MakeModel& make_model);

  // Its choice is the move to play. Several threads may call it at once.
  SearchResult think(const Playthrough& line, int simulations, double seconds, float temperature,
                     uint64_t seed) const;

 private:
  std::shared_ptr<Model> exact_, quick_;
};

}  // namespace polygames::exported
