// One game's generated code, joined with its constants; and a machine that runs it.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "games/compiled/internal.h"
#include "games/core/random.h"

namespace polygames::compiled {

class Program;

// Each thread has one. What a call has made lasts until the next one begins.
class Runner final : public Machine {
 public:
  // What is to be done about chance in the call under way.
  struct Script {
    std::span<const uint16_t> answers{};  // each a place among its outcomes
    Rng* rng = nullptr;                   // for those that follow
    bool may_wait = false;                // with none: whether the call may end in `awaited`
    size_t used = 0;
    // In place of a generator: gives a place, from the outcomes and their odds.
    std::function<int(const Sequence&, std::span<const double>)> choose{};
  };

  struct Awaited {
    const Sequence* outcomes = nullptr;
    std::vector<double> odds{};
    const int32_t* store = nullptr;  // of `watched`, as it then was
  };

  static Runner& current();
  static Runner& begin(const Program& program);
  void begin(const Tables& tables, uint64_t identity);

  // It forgets any fault.
  void refuel();
  int64_t fuel_spent() const;
  std::string fault() const;

  int64_t choose(const Sequence& outcomes, const Sequence& weights) override;
  Value recall(uint64_t key) override;
  Value remember(uint64_t key, Value result) override;

  Script script;
  Awaited awaited;
  const Rules* watched = nullptr;
  std::vector<uint16_t> drawn;  // by the script's generator, or its choice

 private:
  uint64_t program_ = 0;
  Arena kept_;
  std::unordered_map<uint64_t, Value> results_;
};

class Program {
 public:
  // The words are those of pypolygames/rules/compiler/constants.py.
  Program(const Code* code, std::span<const uint64_t> words);

  const Tables& tables() const { return memory_; }
  uint64_t identity() const { return identity_; }
  // One of those that the compiler was given. It has no value if there is none.
  Value root(std::string_view name) const;
  // The number of a constant among the records, or -1.
  int record_of(Value value) const;

 private:
  const uint64_t identity_;
  Runner memory_;
  std::unordered_map<std::string, Value> roots_;
  std::unordered_map<uint64_t, int> records_;
};

}  // namespace polygames::compiled
