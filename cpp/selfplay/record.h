#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "cpp/bytes.h"
#include "cpp/evaluator/evaluator.h"

namespace polygames {

// What it takes to read a record without the game's code.
struct RecordShape {
  PlaneShape planes;
  int logits = 0;
  int players = 0;
  int logits_per_move = 1;
  PlaneShape secrets{};  // with no cell, unless the game hides information

  static RecordShape of(const Game& game, const Encoder& encoder) {
    return {encoder.info().planes, encoder.info().logits(), game.info().players,
            encoder.info().logits_per_move(),
            game.secrets() != nullptr ? game.secrets()->info().planes : PlaneShape{}};
  }
  // A stored value is each seat's return, then the chance of a draw.
  int value_length() const { return players + 1; }
};

// A finished game, as actors send it and replay files keep it.
struct GameRecord {
  // A position to train on. Random opening moves and chance outcomes have none.
  struct Step {
    uint32_t policy_end;  // its entries in `policy` begin where the last step's end
    uint16_t ply;
    uint16_t mover;
  };
  // A legal move. With EncoderInfo::move_terms it has so many, of which the first has its share.
  struct PolicyEntry {
    Logit logit;
    uint16_t share;  // of the search's policy, in 65535ths
  };

  enum class Ending : uint8_t { kByRules, kResigned, kUnfinished };

  uint64_t weights_version = 0;  // when the game began
  std::string opponent;          // of the league, if one had all seats but those of the steps
  Ending ending = Ending::kByRules;
  Returns returns{};  // the last step's value, unless the rules ended it
  Actions moves;
  std::vector<Step> steps;
  std::vector<PolicyEntry> policy;
  std::vector<float> values;          // the search's, for each step
  std::vector<uint8_t> planes;        // packed, for each step
  std::vector<uint8_t> final_planes;  // packed: the last position, as each player sees it
  // For each step, if the moves were drawn from `policy` for a critic to judge.
  std::vector<uint16_t> choices;  // the move's place among the legal ones
  std::vector<uint8_t> secrets;   // packed: see Game::secrets
  // The first so many steps were not played, but lie within alpha-beta searches. The mover's true
  // value is at least the step's for 1, and at most that for -1.
  std::vector<int8_t> bounds;

  // Adds the position before the next of `moves`.
  void add_step(const RecordShape& shape, const NetworkInput& input, const SearchResult& result);

  // For a step whose policy is the network's own, once the returns are known: shifts it towards the
  // move played if the game went better than its value, and away if worse. Learning that target
  // follows the policy gradient.
  void reinforce(const RecordShape& shape, size_t step, int choice);

  std::span<const PolicyEntry> policy_at(size_t step) const;
  int8_t bound_at(size_t step) const { return step < bounds.size() ? bounds[step] : int8_t{0}; }
  std::span<const Step> played() const { return std::span(steps).subspan(bounds.size()); }

  // The most legal moves at any step.
  size_t most_moves(const RecordShape& shape) const;

  // What value targets run back from.
  Value last_value(int players) const;
  // Of a finished game. Who resigned has lost.
  Returns result() const;

  // Against an opponent: the share of its seats that got less than ours, with a tie as a half.
  double own_score(int players) const;

  // The memory that it holds, with the allocator's overhead.
  size_t heap_bytes() const;

  void write(ByteWriter& writer) const;
  // Checks every size and index, so that no record can make sampling stray out of bounds.
  static GameRecord read(ByteReader& reader, const RecordShape& shape);
};

void append_value(const RecordShape& shape, const Value& value, std::vector<float>& values);
Value stored_value(int players, std::span<const float> values, size_t index);
void append_packed(const Planes& planes, std::vector<uint8_t>& bytes);

template <class Item>
size_t heap_bytes_of(const std::vector<Item>& items) {
  constexpr size_t kAllocatorOverhead = 16;
  return items.capacity() * sizeof(Item) + kAllocatorOverhead;
}

}  // namespace polygames
