#include "cpp/bindings/wasm/host.h"

#include <exception>
#include <new>
#include <utility>

IMPORTED(fail) [[noreturn]] void host_fail(const char* message);

// WASI's C++ library cannot unwind. A throw becomes one in JavaScript, which drops the instance.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void* __cxa_allocate_exception(size_t size) noexcept { return ::operator new(size); }
extern "C" void __cxa_throw(void* thrown, void* /*type*/, void* (* /*destroy*/)(void*)) {
  host_fail(static_cast<const std::exception*>(thrown)->what());
}
// Its one thread never ends.
extern "C" int __cxa_thread_atexit(void (*)(void*), void*, void*) noexcept { return 0; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace polygames::wasm {
namespace {

std::vector<std::string> texts;

}  // namespace

// Room for the next text argument.
EXPORTED(add_text) char* add_text(size_t size) { return texts.emplace_back(size, '\0').data(); }

std::vector<std::string> take_texts() { return std::exchange(texts, {}); }

std::shared_ptr<const Game>& current_game() {
  static std::shared_ptr<const Game> game;
  return game;
}

}  // namespace polygames::wasm
