#include <algorithm>
#include <bit>

#include "games/compiled/internal.h"
#include "games/core/hash.h"

namespace polygames::compiled {
namespace {

uint32_t home_of(uint64_t hash, int room) { return (hash * kGoldenGamma >> 32) & (2 * room - 1); }

Dict::Entry* find_hashed(Machine& m, const Dict& dict, Value key, uint64_t hash) {
  if (dict.size == 0) return nullptr;
  const Dict before = dict;  // as a key's own __eq__ could change it
  for (uint32_t i = home_of(hash, before.room); before.index[i] != 0;
       i = (i + 1) & (2 * before.room - 1)) {
    Dict::Entry& entry = before.entries[before.index[i] - 1];
    if (entry.hash == hash && (entry.key.is(key) || equal(m, entry.key, key))) return &entry;
  }
  return nullptr;
}

void append_entry(Dict& dict, const Dict::Entry& entry) {
  uint32_t i = home_of(entry.hash, dict.room);
  while (dict.index[i] != 0) i = (i + 1) & (2 * dict.room - 1);
  dict.entries[dict.filled] = entry;
  dict.index[i] = ++dict.filled;
}

void rebuild(Machine& m, Dict& dict) {
  const std::span old(dict.entries, dict.filled);
  dict.room = static_cast<int>(std::bit_ceil(std::max(3U * dict.size, 8U)));
  dict.entries = m.allocate<Dict::Entry>(dict.room);
  dict.index = m.zeroed<int32_t>(2 * dict.room);
  dict.filled = 0;
  for (const Dict::Entry& entry : old) {
    if (entry.key.exists()) append_entry(dict, entry);
  }
}

}  // namespace

Value make_dict(Machine& m, Type type) {
  auto* dict = m.make<Dict>(Kind::kDict, type);
  dict->factory = kNone;
  return Value::to(dict);
}

Dict::Entry* find_entry(Machine& m, const Dict& dict, Value key) {
  return find_hashed(m, dict, key, python_hash(m, key));
}

void put_entry(Machine& m, Dict& dict, Value key, Value value) {
  const uint64_t hash = python_hash(m, key);
  Dict::Entry* entry = find_hashed(m, dict, key, hash);
  if (!may_change(m, dict)) return;
  if (entry != nullptr) {
    entry->value = value;
    return;
  }
  if (dict.filled == dict.room) rebuild(m, dict);
  append_entry(dict, {hash, key, value});
  ++dict.size;
}

void delete_entry(Machine& m, Dict& dict, Value key) {
  Dict::Entry* entry = find_entry(m, dict, key);
  if (entry == nullptr) m.raise(kKeyError);
  if (entry == nullptr || !may_change(m, dict)) return;
  *entry = {kDeletedHash, kNothing, kNothing};
  dict.size = std::max(dict.size - 1, 0);
}

Value native::new_dict(Machine& m, const Class& kind, Value factory) {
  const Value made = make_dict(m, kind.id);
  made.as<Dict>()->factory = factory;
  return made;
}

Value native::factory(Machine&, const Dict& dict) { return dict.factory; }

Value native::lookup(Machine& m, const Dict& dict, Value key, Value otherwise) {
  const Dict::Entry* entry = find_entry(m, dict, key);
  return entry != nullptr ? entry->value : otherwise;
}

Value native::dict_view(Machine& m, Dict& dict, const Class& kind) {
  auto* view = m.make<DictView>(Kind::kDictView, kind.id);
  view->dict = &dict;
  return Value::to(view);
}

}  // namespace polygames::compiled
