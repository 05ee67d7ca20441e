#include "cpp/selfplay/record.h"

#include <algorithm>
#include <cmath>

namespace polygames {
namespace {

constexpr std::string_view kMagic = "PPGR";
// The first has no ending. The third adds choices and secrets to the second, and the fourth bounds.
// Each is written only for those.
constexpr uint32_t kWithChoices = 3, kWithBounds = 4;
constexpr float kLargestNumber = 100;  // in a plane; they are meant to be about -1 to 1

bool is_return(float value) { return std::abs(value) <= 1.001f; }

// Each share is rounded.
bool sums_to_one(std::span<const GameRecord::PolicyEntry> policy) {
  int64_t excess = -UINT16_MAX;
  for (const GameRecord::PolicyEntry entry : policy) excess += entry.share;
  return std::abs(excess) <= std::min<int64_t>(std::ssize(policy) + 8, UINT16_MAX / 2);
}

bool has_modest_numbers(std::span<const uint8_t> packed, const PlaneShape& shape) {
  Planes planes(shape);
  for (; !packed.empty(); packed = packed.subspan(shape.packed_bytes())) {
    planes.unpack(packed.data());
    if (!std::ranges::all_of(planes.floats(),
                             [](float x) { return std::abs(x) <= kLargestNumber; })) {
      return false;
    }
  }
  return true;
}

void read_choices(ByteReader& reader, const RecordShape& shape, GameRecord& record) {
  reader.get_all(record.choices);
  reader.get_all(record.secrets);
  const size_t steps = record.steps.size();
  reader.require(record.choices.size() == steps &&
                     record.secrets.size() == steps * shape.secrets.packed_bytes(),
                 "its sizes do not fit this game");
  for (size_t step = 0; step < steps; ++step) {
    reader.require(record.choices[step] < record.policy_at(step).size() / shape.logits_per_move,
                   "a move is not a legal one");
  }
  reader.require(has_modest_numbers(record.secrets, shape.secrets), "a number is out of range");
}

}  // namespace

void append_value(const RecordShape& shape, const Value& value, std::vector<float>& values) {
  values.insert(values.end(), value.returns.begin(), value.returns.begin() + shape.players);
  values.push_back(value.draw);
}

Value stored_value(int players, std::span<const float> values, size_t index) {
  const float* stored = &values[index * (players + 1)];
  Value value{.draw = stored[players]};
  std::copy_n(stored, players, value.returns.begin());
  return value;
}

void append_packed(const Planes& planes, std::vector<uint8_t>& bytes) {
  const size_t end = bytes.size();
  bytes.resize(end + planes.shape().packed_bytes());
  planes.pack(&bytes[end]);
}

void GameRecord::add_step(const RecordShape& shape, const NetworkInput& input,
                          const SearchResult& result) {
  for (size_t next = 0; const Candidate& candidate : result.candidates) {
    auto share = static_cast<uint16_t>(std::lrint(candidate.policy * UINT16_MAX));
    for (int i = 0; i < shape.logits_per_move; ++i, ++next) {
      policy.push_back(
          {input.legal[input.terms.empty() ? next : input.terms[next]], std::exchange(share, 0)});
    }
  }
  steps.push_back({static_cast<uint32_t>(policy.size()), static_cast<uint16_t>(moves.size()),
                   static_cast<uint16_t>(result.mover)});
  append_value(shape, result.value, values);
  append_packed(input.planes, planes);
}

void GameRecord::reinforce(const RecordShape& shape, size_t step, int choice) {
  const Player mover = steps[step].mover;
  const double advantage =
      (returns[mover] - stored_value(shape.players, values, step).returns[mover]) / 2;
  const std::span entries =
      std::span(policy).first(steps[step].policy_end).last(policy_at(step).size());
  choice *= shape.logits_per_move;
  double others = 0;
  for (const PolicyEntry& entry : entries) others += &entry == &entries[choice] ? 0 : entry.share;
  if (others == 0) return;
  const double kept = std::clamp(1 - advantage, 0.0, UINT16_MAX / others);
  for (PolicyEntry& entry : entries) {
    const double share =
        &entry == &entries[choice] ? UINT16_MAX - kept * others : kept * entry.share;
    entry.share = static_cast<uint16_t>(std::lrint(share));
  }
}

std::span<const GameRecord::PolicyEntry> GameRecord::policy_at(size_t step) const {
  const size_t begin = step == 0 ? 0 : steps[step - 1].policy_end;
  return std::span(policy).subspan(begin, steps[step].policy_end - begin);
}

size_t GameRecord::most_moves(const RecordShape& shape) const {
  size_t most = 0;
  for (size_t step = 0; step < steps.size(); ++step) most = std::max(most, policy_at(step).size());
  return most / shape.logits_per_move;
}

Value GameRecord::last_value(int players) const {
  return ending == Ending::kByRules ? Value::exact(returns)
                                    : stored_value(players, values, steps.size() - 1);
}

Returns GameRecord::result() const {
  return ending == Ending::kResigned ? win_for(returns[0] > 0 ? 0 : 1) : returns;
}

double GameRecord::own_score(int players) const {
  const float own = returns[played().front().mover];
  double points = 0;
  int others = 0;
  for (Player seat = 0; seat < players; ++seat) {
    if (std::ranges::count(played(), seat, &Step::mover) > 0) continue;
    points += own > returns[seat] ? 1 : own < returns[seat] ? 0 : 0.5;
    ++others;
  }
  return points / std::max(others, 1);
}

size_t GameRecord::heap_bytes() const {
  return heap_bytes_of(moves) + heap_bytes_of(steps) + heap_bytes_of(policy) +
         heap_bytes_of(values) + heap_bytes_of(planes) + heap_bytes_of(final_planes) +
         (choices.empty() ? 0 : heap_bytes_of(choices) + heap_bytes_of(secrets)) +
         bounds.capacity();
}

void GameRecord::write(ByteWriter& writer) const {
  writer.put_header(kMagic, !bounds.empty() ? kWithBounds : !choices.empty() ? kWithChoices : 2);
  writer.put(weights_version);
  writer.put_all(opponent);
  writer.put(ending);
  writer.put(returns);
  writer.put_all(moves);
  writer.put_all(steps);
  writer.put_all(policy);
  writer.put_all(values);
  writer.put_all(planes);
  writer.put_all(final_planes);
  if (!bounds.empty()) return writer.put_all(bounds);
  if (choices.empty()) return;
  writer.put_all(choices);
  writer.put_all(secrets);
}

GameRecord GameRecord::read(ByteReader& reader, const RecordShape& shape) {
  GameRecord record;
  const uint32_t version = reader.get_header(kMagic, kWithBounds);
  record.weights_version = reader.get<uint64_t>();
  reader.get_all(record.opponent);
  if (version > 1) record.ending = reader.get<Ending>();
  reader.require(record.ending <= Ending::kUnfinished, "its ending is of no known kind");
  record.returns = reader.get<Returns>();
  reader.get_all(record.moves);
  reader.get_all(record.steps);
  reader.get_all(record.policy);
  reader.get_all(record.values);
  reader.get_all(record.planes);
  reader.get_all(record.final_planes);

  const size_t packed = shape.planes.packed_bytes();
  reader.require(!record.steps.empty() && record.planes.size() == record.steps.size() * packed &&
                     record.final_planes.size() == shape.players * packed &&
                     record.values.size() == record.steps.size() * shape.value_length(),
                 "its sizes do not fit this game");
  uint32_t policy_end = 0;
  for (const Step& step : record.steps) {
    reader.require(step.policy_end > policy_end && step.policy_end % shape.logits_per_move == 0 &&
                       step.mover < shape.players && step.ply < record.moves.size(),
                   "a position is malformed");
    policy_end = step.policy_end;
  }
  const auto is_move = [&](PolicyEntry entry) { return entry.logit < shape.logits; };
  reader.require(policy_end == record.policy.size() && std::ranges::all_of(record.policy, is_move),
                 "a policy is malformed");
  for (size_t step = 0; step < record.steps.size(); ++step) {
    reader.require(sums_to_one(record.policy_at(step)), "a policy does not sum to one");
  }
  reader.require(std::ranges::all_of(record.values, is_return) &&
                     std::ranges::all_of(record.returns, is_return) &&
                     has_modest_numbers(record.planes, shape.planes) &&
                     has_modest_numbers(record.final_planes, shape.planes),
                 "a number is out of range");
  if (version == kWithChoices) read_choices(reader, shape, record);
  if (version == kWithBounds) reader.get_all(record.bounds);
  reader.require(
      record.bounds.size() < record.steps.size() &&
          std::ranges::all_of(record.bounds, [](int8_t own) { return std::abs(own) <= 1; }),
      "a bound is malformed");
  return record;
}

}  // namespace polygames
