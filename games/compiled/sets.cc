// A set puts each key where CPython would, and grows when that would. So its order is the same, on
// which rules depend whenever they take a set's first or greatest.

#include <algorithm>
#include <bit>

#include "games/compiled/internal.h"

namespace polygames::compiled {
namespace {

constexpr int kLeastSlots = 8;
constexpr uint64_t kRun = 9;  // so many slots after each that a hash leads to are tried too

bool is_unused(const Set::Entry& entry) { return !entry.key.exists() && entry.hash == 0; }

// The first slot, among those of a hash, that is unused or that `accept` takes.
template <class Accept>
Set::Entry& probe(const Set& set, uint64_t hash, Accept accept) {
  Set::Entry* const entries = set.entries;
  const auto mask = static_cast<uint64_t>(set.mask);
  for (uint64_t rest = hash, i = hash & mask;; rest >>= 5, i = (5 * i + 1 + rest) & mask) {
    for (Set::Entry& entry : std::span(entries + i, i + kRun <= mask ? kRun + 1 : 1)) {
      if (is_unused(entry) || accept(entry)) return entry;
    }
  }
}

bool has_key(Machine& m, const Set::Entry& entry, uint64_t hash, Value key) {
  return entry.hash == hash && (entry.key.is(key) || equal(m, entry.key, key));
}

Set::Entry& slot_of(Machine& m, const Set& set, Value key) {
  const auto* other = key.as<Set>();
  if (other != nullptr && other->type == kSet) {  // it stands for the frozenset that it equals
    Set* frozen = m.copy(other);
    frozen->type = kFrozenset;
    key = Value::to(frozen);
  }
  const uint64_t hash = python_hash(m, key);
  return probe(set, hash, [&](const Set::Entry& own) { return has_key(m, own, hash, key); });
}

void add_distinct(Set& set, std::span<const Set::Entry> entries) {
  for (const Set::Entry& entry : entries) {
    if (!entry.key.exists()) continue;
    probe(set, entry.hash, [](const Set::Entry&) { return false; }) = entry;
    set.size = ++set.filled;
  }
}

void resize(Machine& m, Set& set, int64_t least) {
  const std::span old(set.entries, set.mask + 1);
  set.mask =
      static_cast<int>(std::bit_ceil<uint64_t>(std::max<int64_t>(least + 1, kLeastSlots))) - 1;
  set.entries = m.zeroed<Set::Entry>(set.mask + 1);
  set.size = set.filled = 0;
  add_distinct(set, old);
}

void grow_set(Machine& m, Set& set) { resize(m, set, set.size * (set.size > 50'000 ? 2 : 4)); }

bool is_crowded(const Set& set, int64_t more) { return (set.filled + more) * 5 >= set.mask * 3LL; }

void add_hashed(Machine& m, Set& set, Value key, uint64_t hash) {
  const Set::Entry* const before = set.entries;
  Set::Entry* deleted = nullptr;
  Set::Entry& found = probe(set, hash, [&](Set::Entry& own) {
    if (own.hash == kDeletedHash) deleted = &own;
    return has_key(m, own, hash, key);
  });
  if (set.entries != before) m.fail("a set changes as its keys are compared");
  if (found.key.exists() || m.failed()) return;
  (deleted != nullptr ? *deleted : found) = {hash, key};
  ++set.size;
  if (deleted != nullptr) return;
  ++set.filled;
  if (is_crowded(set, 0)) grow_set(m, set);
}

void merge(Machine& m, Set& set, const Set& other) {
  const std::span entries(other.entries, other.mask + 1);
  if (set.filled == 0 && set.mask == other.mask && other.filled == other.size) {
    std::ranges::copy(entries, set.entries);
    set.size = set.filled = other.size;
  } else if (set.filled == 0) {
    add_distinct(set, entries);
  } else {
    for (const auto& [hash, key] : entries) {
      if (key.exists()) add_hashed(m, set, key, hash);
    }
  }
}

Value take(Set& set, Set::Entry& entry) {
  const Value key = entry.key;
  entry = {kDeletedHash, kNothing};
  --set.size;
  return key;
}

}  // namespace

Value make_set(Machine& m, Type type) {
  auto* set = m.make<Set>(Kind::kSet, type);
  set->entries = m.zeroed<Set::Entry>(kLeastSlots);
  set->mask = kLeastSlots - 1;
  return Value::to(set);
}

bool set_has(Machine& m, const Set& set, Value key) { return slot_of(m, set, key).key.exists(); }

Value native::new_set(Machine& m, const Class& kind) { return make_set(m, kind.id); }

Value native::add(Machine& m, Set& set, Value key) {
  if (may_change(m, set)) add_hashed(m, set, key, python_hash(m, key));
  return kNone;
}

Value native::update(Machine& m, Set& set, Value keys) {
  const auto* other = keys.as<Set>();
  if (!may_change(m, set) || (other != nullptr && (other == &set || other->size == 0)))
    return kNone;
  if (other != nullptr || (keys.type() == kDict && keys.is_object())) {
    const int more = keys.object()->size;
    if (is_crowded(set, more)) resize(m, set, 2LL * (set.size + more));
    m.fuel -= more;
  }
  if (other != nullptr) {
    merge(m, set, *other);
    return kNone;
  }
  Cursor cursor;
  open(m, cursor, keys);
  for (Value key; next(m, cursor, key);) add(m, set, key);
  return kNone;
}

Value native::discard(Machine& m, Set& set, Value key) {
  Set::Entry& entry = slot_of(m, set, key);
  return boolean(entry.key.exists() && may_change(m, set) && take(set, entry).exists());
}

Value native::pop_any(Machine& m, Set& set) {
  for (int i = 0; i <= set.mask && may_change(m, set); ++i) {
    const int place = (set.finger + i) & set.mask;
    if (!set.entries[place].key.exists()) continue;
    set.finger = place + 1;
    return take(set, set.entries[place]);
  }
  return m.raise(kKeyError);
}

// After many keys have been discarded at once.
Value native::tidy(Machine& m, Set& set) {
  if (may_change(m, set) && set.filled - set.size > set.mask / 4) grow_set(m, set);
  return kNone;
}

Value native::take_over(Machine& m, Set& set, const Set& other) {
  if (!may_change(m, set)) return kNone;
  set.entries = m.copy(other.entries, other.mask + 1);
  set.mask = other.mask;
  set.size = other.size;
  set.filled = other.filled;
  return kNone;
}

}  // namespace polygames::compiled
