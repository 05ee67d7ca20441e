#include "cpp/bindings/exported/player.h"
#include "cpp/bindings/wasm/host.h"

namespace polygames::wasm {

// Its text is the constants of the rules.
EXPORTED(load_python_game) void load_python_game() {
  current_game() = exported::compiled_game(take_texts().at(0));
}

}  // namespace polygames::wasm
