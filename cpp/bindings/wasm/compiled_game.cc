// A game whose rules have been compiled from Python, with the code that names and draws them.

#include <cstring>

#include "cpp/bindings/compiled_host.h"
#include "cpp/bindings/wasm/host.h"

extern "C" const polygames::compiled::Code polygames_code[];

namespace polygames::wasm {

// Its text is the constants of the rules.
EXPORTED(load_python_game) void load_python_game() {
  const std::string bytes = take_texts().at(0);
  std::vector<uint64_t> words(bytes.size() / sizeof(uint64_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint64_t));
  current_game() = bindings::CompiledHost::make_game(
      std::make_shared<bindings::CompiledHost>(polygames_code, words));
}

}  // namespace polygames::wasm
