// What crosses between this module and pypolygames/export/static/engine.js.
#pragma once

#include <string>
#include <vector>

#include "games/core/game.h"

#define EXPORTED(name) extern "C" __attribute__((export_name(#name)))
#define IMPORTED(name) extern "C" __attribute__((import_module("host"), import_name(#name)))

namespace polygames::wasm {

// The text arguments of the call under way.
std::vector<std::string> take_texts();

// The one that this instance plays.
std::shared_ptr<const Game>& current_game();

}  // namespace polygames::wasm
