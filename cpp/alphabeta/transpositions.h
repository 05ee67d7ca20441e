#pragma once

#include <atomic>
#include <bit>
#include <optional>
#include <vector>

#include "cpp/alphabeta/score.h"

namespace polygames::alphabeta {

// What searches have found. Threads share it with no lock: a slot that two have written at once
// fails the check of its key.
class TranspositionTable {
 public:
  struct Entry {
    int16_t score;  // a proof counts its plies from this position
    uint16_t move;  // the best one's place among the legal ones; any beyond them for none
    int8_t depth;   // negative if only the move holds
    Bound bound;
    uint16_t age = 0;
  };

  explicit TranspositionTable(size_t bytes)
      : slots_(std::bit_floor(std::max<size_t>(bytes / sizeof(Slot), 1))) {}

  // Between searches. Earlier ones' entries then give way.
  void grow_older() { ++age_; }

  void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[key & (slots_.size() - 1)]); }

  std::optional<Entry> find(uint64_t key) const {
    const Slot& slot = slots_[key & (slots_.size() - 1)];
    const uint64_t entry = slot.entry.load(std::memory_order_relaxed);
    if ((slot.check.load(std::memory_order_relaxed) ^ entry) != ~key) return std::nullopt;
    return std::bit_cast<Entry>(entry);
  }

  void store(uint64_t key, Entry entry) {
    constexpr int kDepthThatStays = 4;  // more than the newcomer's
    Slot& slot = slots_[key & (slots_.size() - 1)];
    const auto held = std::bit_cast<Entry>(slot.entry.load(std::memory_order_relaxed));
    if (held.age == age_ && std::abs(held.depth) >= std::abs(entry.depth) + kDepthThatStays) return;
    entry.age = age_;
    slot.entry.store(std::bit_cast<uint64_t>(entry), std::memory_order_relaxed);
    slot.check.store(std::bit_cast<uint64_t>(entry) ^ ~key, std::memory_order_relaxed);
  }

 private:
  struct Slot {
    std::atomic<uint64_t> check;
    std::atomic<uint64_t> entry;
  };

  std::vector<Slot> slots_;
  uint16_t age_ = 0;
};

}  // namespace polygames::alphabeta
