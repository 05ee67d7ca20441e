// Iteration over anything.

#include <algorithm>

#include "games/compiled/internal.h"

namespace polygames::compiled {
namespace {

Value next_in_dict(Machine& m, Cursor& cursor, const Dict& dict, Type part) {
  if (dict.size != cursor.size) return m.fail("a dict changes size during a loop over it");
  while (cursor.at < dict.filled) {
    const auto& [hash, key, value] = dict.entries[cursor.at++];
    if (!key.exists()) continue;
    return part == kItems ? tuple_of(m, kTuple, key, value) : part == kValues ? value : key;
  }
  return kNothing;
}

Value next_in_set(Machine& m, Cursor& cursor, const Set& set) {
  if (set.size != cursor.size) return m.fail("a set changes size during a loop over it");
  while (cursor.at <= set.mask) {
    if (const Value key = set.entries[cursor.at++].key; key.exists()) return key;
  }
  return kNothing;
}

struct Numbering {
  Cursor cursor;
  int64_t number;
};

Value resume_numbering(Machine& m, Generator& generator) {
  auto& [cursor, number] = *static_cast<Numbering*>(generator.frame);
  Value own;
  return next(m, cursor, own) ? tuple_of(m, kTuple, make_int(m, number++), own) : kNothing;
}

struct Zipping {
  Cursor* cursors;
  Value* row;
  int count;
  bool is_strict;
};

Value resume_zipping(Machine& m, Generator& generator) {
  const auto& [cursors, row, count, is_strict] = *static_cast<Zipping*>(generator.frame);
  int found = 0;
  while (found < count && next(m, cursors[found], row[found])) ++found;
  if (found == count) return count > 0 ? make_tuple(m, kTuple, row, count) : kNothing;
  for (int i = 1; is_strict && i < count; ++i) {
    if (found > 0 || next(m, cursors[i], row[i])) m.raise(kValueError);
  }
  return kNothing;
}

}  // namespace

void open(Machine& m, Cursor& cursor, Value source) {
  cursor = {sequence_in(m, source), source, 0, 0};
  if (cursor.sequence != nullptr || source.as<Generator>()) return;
  if (auto* view = source.as<View>()) {
    cursor.sequence = &view_items(m, *view);
  } else if (const auto* view = source.as<DictView>()) {
    cursor.size = view->dict->size;
  } else if (source.as<Set>() || source.as<Dict>() || source.as<Range>() || source.as<Text>()) {
    cursor.size = source.object()->size;
  } else if (const auto* kind = source.as<Class>()) {
    open(m, cursor, kind->contents);
  } else if (const Value own = special(m, kIter, source); own.as<Generator>()) {
    cursor.source = own;
  } else {
    m.fail("a loop is over something that has no items");
  }
}

Value advance(Machine& m, Cursor& cursor) {
  const Value source = cursor.source;
  Value found = kNothing;
  if (auto* generator = source.as<Generator>()) {
    if (m.enter()) found = generator->resume(m, *generator);
    // Python lets no generator be ended by that.
    if (m.raised == kStopIteration) m.raised = kNoType;
  } else if (const auto* set = source.as<Set>()) {
    found = next_in_set(m, cursor, *set);
  } else if (const auto* view = source.as<DictView>()) {
    found = next_in_dict(m, cursor, *view->dict, view->type);
  } else if (const auto* dict = source.as<Dict>()) {
    found = next_in_dict(m, cursor, *dict, kKeys);
  } else if (cursor.at < cursor.size) {
    found = item(m, source, small(cursor.at++));
  }
  return m.failed() ? kNothing : found;
}

const Sequence& items_of(Machine& m, Value value) {
  if (const Sequence* own = sequence_in(m, value)) return *own;
  List& list = new_list(m, 0);
  native::extend(m, list, value);
  return list;
}

void unpack(Machine& m, Value source, Value* items, int size, int star) {
  std::fill_n(items, size, kNone);
  if (star < 0) {
    Cursor cursor;
    open(m, cursor, source);
    int found = 0;
    for (Value own; found <= size && next(m, cursor, own); ++found) {
      if (found < size) items[found] = own;
    }
    if (found != size) m.raise(kValueError);
    return;
  }
  const Sequence& all = items_of(m, source);
  const int spare = all.size - size + 1;
  if (spare < 0) return void(m.raise(kValueError));
  std::copy_n(all.items, star, items);
  items[star] = make_list(m, all.items + star, spare);
  std::copy(all.items + star + spare, all.end(), items + star + 1);
}

Value native::resume(Machine& m, Generator& generator, Value otherwise) {
  Cursor cursor{nullptr, Value::to(&generator), 0, 0};
  const Value found = advance(m, cursor);
  return found.exists() ? found : otherwise;
}

Value native::enumerate(Machine& m, Value items, int64_t start) {
  Value made;
  auto& frame = start_generator<Numbering>(m, resume_numbering, made);
  open(m, frame.cursor, items);
  frame.number = start;
  return made;
}

Value native::zip(Machine& m, Value sources, int64_t is_strict) {
  const Sequence& own = items_of(m, sources);
  const int count = own.size;
  Value made;
  auto& frame = start_generator<Zipping>(m, resume_zipping, made);
  frame = {m.allocate<Cursor>(count), m.allocate<Value>(count), count, is_strict != 0};
  for (int i = 0; i < count; ++i) open(m, frame.cursors[i], own.items[i]);
  return made;
}

}  // namespace polygames::compiled
