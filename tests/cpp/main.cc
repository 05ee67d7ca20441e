// Runs every test, or those whose names contain the first argument.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <new>
#include <stdexcept>

#include "tests/cpp/check.h"

namespace polygames::testing {
namespace {

thread_local size_t allocation_count = 0;

std::map<std::string, void (*)()>& tests() {
  static std::map<std::string, void (*)()> all;
  return all;
}

}  // namespace

bool add_test(const char* name, void (*body)()) { return tests().emplace(name, body).second; }

void fail(const char* file, int line, const std::string& message) {
  throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + message);
}

size_t allocations() { return allocation_count; }

}  // namespace polygames::testing

// Not inlined, or GCC takes their malloc and free for a mismatch with new and delete.
[[gnu::noinline]] void* operator new(size_t size, const std::nothrow_t&) noexcept {
  ++polygames::testing::allocation_count;
  return std::malloc(size);
}
void* operator new(size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t) noexcept { std::free(memory); }

int main(int argc, char** argv) {
  int passed = 0;
  int failed = 0;
  for (const auto& [name, body] : polygames::testing::tests()) {
    if (argc > 1 && name.find(argv[1]) == std::string::npos) continue;
    try {
      body();
      ++passed;
    } catch (const std::exception& error) {
      std::printf("FAILED %s\n  %s\n", name.c_str(), error.what());
      ++failed;
    }
  }
  std::printf("cpp: %d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}
