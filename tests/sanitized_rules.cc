// Plays compiled rules with no Python, so that all of it can be built with sanitizers.
// sanitized_rules CONSTANTS [steps]: see test_compiler.py.

#include <cstdio>
#include <fstream>

#include "cpp/bindings/compiled_host.h"
#include "games/core/conformance.h"

extern "C" const polygames::compiled::Code polygames_code[];

int main(int count, char** arguments) {
  using namespace polygames::bindings;
  std::ifstream file(arguments[1], std::ios::binary);
  std::vector<uint64_t> words;
  for (uint64_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);) {
    words.push_back(word);
  }
  const auto host = std::make_shared<CompiledHost>(polygames_code, words);
  if (count > 2) {  // each first move, whether it ends in a fault or not
    Fault fault;
    const auto start = host->try_step(nullptr, 0, fault);
    for (const polygames::Action action : start->actions)
      host->try_step(start.get(), action, fault);
    return 0;
  }
  const auto breach = find_breach(*CompiledHost::make_game(host), 3, 0, [] {});
  if (breach) std::puts(breach->c_str());
  return breach ? 1 : 0;
}
