// A game whose rules have been compiled from Python, with the code that names and draws them.

#include <cstring>

#include "cpp/bindings/compiled_host.h"
#include "cpp/bindings/exported/player.h"

extern "C" const polygames::compiled::Code polygames_code[];

namespace polygames::exported {

std::shared_ptr<const Game> compiled_game(std::string_view constants) {
  std::vector<uint64_t> words(constants.size() / sizeof(uint64_t));
  std::memcpy(words.data(), constants.data(), words.size() * sizeof(uint64_t));
  return bindings::CompiledHost::make_game(
      std::make_shared<bindings::CompiledHost>(polygames_code, words));
}

}  // namespace polygames::exported
