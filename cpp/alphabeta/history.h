// What one game's searches have learnt of moves, each known by an id.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

namespace polygames::alphabeta {

inline constexpr int kIdBits = 13;
constexpr uint16_t id_of(uint32_t hash) { return (hash * 0x9e3779b1u) >> (32 - kIdBits); }

// The ids of the move that led to a position, and of the one before.
using Arrivals = std::array<uint16_t, 2>;

// Towards `most`, for a positive `amount`, or its negative.
inline void nudge(int16_t& entry, int amount, int most) {
  entry = static_cast<int16_t>(entry + amount - entry * std::abs(amount) / most);
}

// How each move has done lately: by itself, and after each of the last two.
class History {
 public:
  int merit(uint16_t move, Arrivals before) const {
    int sum = 0;
    for (const size_t place : places(move, before)) sum += entries_[place];
    return sum * 3 / 16;  // up to nine nats
  }
  static int reward_at(int depth) { return std::min(160 * depth, kMost / 4); }
  void reward(uint16_t move, Arrivals before, int amount) {
    for (const size_t place : places(move, before)) nudge(entries_[place], amount, kMost);
  }

 private:
  static constexpr int kMost = 4096;
  static constexpr size_t kPairs = 1 << 15;
  static std::array<size_t, 3> places(uint16_t move, Arrivals before) {
    const auto pair = [&](int i) { return i * kPairs + (move + 40503u * before[i]) % kPairs; };
    return {pair(0), pair(1), 2 * kPairs + move};
  }

  std::vector<int16_t> entries_ = std::vector<int16_t>(2 * kPairs + (1 << kIdBits));
};

// Correction history: how far the network's score has been from the search's, after each move.
class Corrections {
 public:
  int after(Arrivals moves) const { return (entries_[0][moves[0]] + entries_[1][moves[1]]) / 11; }
  void learn(Arrivals moves, int error, int depth) {
    constexpr int kMost = 1024, kLeastTactic = 200;
    if (std::abs(error) >= kLeastTactic) return;
    const int amount = std::clamp(error * depth / 4, -kMost / 4, kMost / 4);
    for (int i = 0; i < 2; ++i) nudge(entries_[i][moves[i]], amount, kMost);
  }

 private:
  std::vector<std::array<int16_t, 1 << kIdBits>> entries_{2};
};

}  // namespace polygames::alphabeta
