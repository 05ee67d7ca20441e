#include "games/core/game.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {

Variant of_size(const std::string& family, int size, const std::string& suffix) {
  return {size == 0 ? "" : family + std::to_string(size) + suffix};
}

Variant smaller_board(const std::string& family, int width, int height) {
  const int side = std::min(width, height);
  const int less = side - easier_side(side);
  return of_size(family + "_" + std::to_string(width - less) + "_",
                 less < side ? height - less : 0);
}

Game::Game(GameInfo info, std::unique_ptr<State> start,
           std::vector<std::shared_ptr<const Encoder>> encoders)
    : info_(std::move(info)), start_(std::move(start)), encoders_(std::move(encoders)) {
  constexpr int kMost = 65535;  // trees and records count moves and plies in 16 bits
  const auto require = [&](int value, int most, const std::string& what) {
    if (value < 1 || value > most) {
      throw std::logic_error(info_.name + ": " + what + " must be 1 to " + std::to_string(most));
    }
  };
  require(info_.players, kMaxPlayers, "players");
  require(info_.max_actions, kMost, "max_actions");
  require(info_.max_plies, kMost, "max_plies");
  require(static_cast<int>(encoders_.size()), kMost, "the number of encoders");
  if (!info_.teams.empty() && std::ssize(info_.teams) != info_.players) {
    throw std::logic_error(info_.name + ": teams must have a number for each seat");
  }
  start_->ply_limit_ = info_.max_plies;
}

void Game::require_own(const Encoder& encoder) const {
  if (encoder.source() != nullptr) {
    require_own(*encoder.source());
  } else if (std::ranges::none_of(encoders_,
                                  [&](const auto& own) { return own.get() == &encoder; })) {
    throw std::invalid_argument("the encoder belongs to another game");
  }
}

}  // namespace polygames
