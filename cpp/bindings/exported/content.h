// What `export --out bot.cc` writes at the end of the file, for bot.cc to read.
#pragma once

#include <vector>

#include "cpp/bindings/exported/player.h"

namespace polygames::exported {

struct Level {
  int simulations;
  float temperature;
};

struct Content {
  std::shared_ptr<const Game> game;
  size_t encoder_index;
  ExtraPlanes extra;
  std::vector<Level> levels;
  std::string_view weights;
};

Content load_content();

}  // namespace polygames::exported
