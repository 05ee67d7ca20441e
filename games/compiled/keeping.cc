// Values that outlive the call that made them: legal moves, and what cached functions give.

#include <bit>

#include "games/compiled/internal.h"
#include "games/core/hash.h"

namespace polygames::compiled {
namespace {

template <class T>
T& frozen_copy(Value value, Arena& arena) {
  T& copy = *arena.copy(value.as<T>());
  copy.life = Life::kFrozen;
  return copy;
}

Value* freeze_all(Machine& m, const Value* values, int count, Arena& arena) {
  Value* copies = arena.copy(values, count);
  for (Value& own : std::span(copies, count)) own = freeze(m, own, arena);
  return copies;
}

const Object& freeze_table(Machine& m, Value value, Arena& arena) {
  if (value.as<Set>()) {
    auto& set = frozen_copy<Set>(value, arena);
    set.entries = arena.copy(set.entries, set.mask + 1);
    for (auto& own : std::span(set.entries, set.mask + 1)) own.key = freeze(m, own.key, arena);
    return set;
  }
  auto& dict = frozen_copy<Dict>(value, arena);
  dict.entries = arena.copy(dict.entries, dict.filled);
  dict.index = arena.copy(dict.index, 2 * dict.room);
  dict.factory = freeze(m, dict.factory, arena);
  for (auto& own : std::span(dict.entries, dict.filled)) {
    own = {own.hash, freeze(m, own.key, arena), freeze(m, own.value, arena)};
  }
  return dict;
}

}  // namespace

uint64_t fingerprint(Machine& m, Value value) {
  if (!value.is_object()) return mix(value.bits);
  if (!m.enter()) return 0;
  const Object& object = *value.object();
  uint64_t hash = mix(uint64_t{object.type} << 3 | Value::kObjectTag);
  const auto add_all = [&](const Value* values, int count) {
    for (const Value own : std::span(values, count)) hash = combine(hash, fingerprint(m, own));
  };
  if (object.kind == Kind::kTuple) {
    add_all(value.as<Sequence>()->items, object.size);
  } else if (object.type == kFrozenset) {
    for (const Value own : items_of(m, value)) hash += fingerprint(m, own);
  } else if (const auto* rules = value.as<Rules>()) {
    hash = hash_bytes(hash, rules->store, m.store_size * sizeof(int32_t));
  } else if (object.kind == Kind::kInstance && m.classes[object.type]->is_frozen) {
    add_all(value.as<Instance>()->slots, m.classes[object.type]->size);
  } else if (const auto* wide = value.as<Wide>()) {
    hash = combine(combine(hash, wide->low), wide->high);
  } else if (const auto* number = value.as<Float>()) {
    hash ^= std::bit_cast<uint64_t>(number->number);
  } else if (const auto* text = value.as<Text>()) {
    hash ^= text->hash;
  } else if (object.life == Life::kConstant && object.kind >= Kind::kRange) {
    hash ^= value.bits;
  } else {
    m.fail("a move, or an argument of a cached function, is something that can change");
  }
  return mix(hash);
}

Value freeze(Machine& m, Value value, Arena& arena) {
  if (!value.is_object() || value.object()->life == Life::kConstant) return value;
  if (!m.enter()) return kNone;
  if (value.as<Sequence>()) {
    auto& copy = frozen_copy<Sequence>(value, arena);
    copy.items = freeze_all(m, copy.items, copy.room = copy.size, arena);
    return Value::to(&copy);
  }
  if (value.as<Text>()) {
    auto& copy = frozen_copy<Text>(value, arena);
    copy.letters = arena.copy(copy.letters, copy.size);
    return Value::to(&copy);
  }
  if (value.object()->kind == Kind::kInstance && m.classes[value.type()]->is_frozen) {
    auto& copy = frozen_copy<Instance>(value, arena);
    copy.slots = freeze_all(m, copy.slots, m.classes[copy.type]->size, arena);
    return Value::to(&copy);
  }
  if (value.as<Set>() || value.as<Dict>()) return Value::to(&freeze_table(m, value, arena));
  if (value.as<Wide>()) return Value::to(&frozen_copy<Wide>(value, arena));
  if (value.as<Float>()) return Value::to(&frozen_copy<Float>(value, arena));
  if (value.as<Range>()) return Value::to(&frozen_copy<Range>(value, arena));
  return m.fail("a move, or what a cached function gives, is not plain data");
}

Value native::cached(Machine& m, Value function, Value arguments) {
  const uint64_t key = combine(function.bits, fingerprint(m, arguments));
  if (const Value known = m.recall(key); known.exists()) return known;
  const Sequence& own = items_of(m, arguments);
  return m.remember(key, call_with(m, function, own.items, own.size));
}

}  // namespace polygames::compiled
