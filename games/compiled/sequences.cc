// Tuples, lists, ranges and text; and subscripts of anything.

#include <algorithm>

#include "games/compiled/internal.h"
#include "games/core/hash.h"

namespace polygames::compiled {
namespace {

// The places that a slice picks.
struct Span {
  int64_t start, step;
  int size;
};

int64_t steps_between(int64_t start, int64_t stop, int64_t step) {
  return std::max<int64_t>(0, (stop - start + step + (step > 0 ? -1 : 1)) / step);
}

Span span_of(Machine& m, const Slice& slice, int size) {
  const int64_t step = slice.step.is(kNone) ? 1 : index_of(m, slice.step);
  if (step == 0) {
    m.raise(kValueError);
    return {0, 1, 0};
  }
  const int64_t low = step > 0 ? 0 : -1, high = size + low;
  const auto end = [&](Value given, int64_t usual) {
    if (given.is(kNone)) return usual;
    const int64_t own = index_of(m, given);
    return std::clamp(own < 0 ? own + size : own, low, high);
  };
  const int64_t start = end(slice.start, step > 0 ? low : high);
  const int64_t stop = end(slice.stop, step > 0 ? high : low);
  return {start, step, static_cast<int>(steps_between(start, stop, step))};
}

template <class Item>
Item* picked(Machine& m, const Item* items, const Span& span) {
  Item* own = m.allocate<Item>(span.size);
  for (int i = 0; i < span.size; ++i) own[i] = items[span.start + i * span.step];
  return own;
}

Value sliced(Machine& m, Value container, const Slice& slice) {
  if (const auto* text = container.as<Text>()) {
    const Span span = span_of(m, slice, text->size);
    return make_text(m, {picked(m, text->letters, span), static_cast<size_t>(span.size)});
  }
  if (const auto* range = container.as<Range>()) {
    const Span span = span_of(m, slice, range->size);
    const int64_t start = range->start + span.start * range->step;
    const int64_t step = span.size > 1 ? span.step * range->step : 1;
    return native::range(m, start, start + span.size * step, step);
  }
  const Sequence* own = sequence_in(m, container);
  if (!own || (own->kind == Kind::kList && own->type != kList)) return kNothing;
  const Span span = span_of(m, slice, own->size);
  const Value* items = picked(m, own->items, span);
  return own->type == kList ? make_list(m, items, span.size)
                            : make_tuple(m, kTuple, items, span.size);
}

bool make_room(Machine& m, List& list, int64_t size) {
  if (size <= list.room) return true;
  if (size > Machine::kMostItems) {
    m.fail("a list has over 16 million items");
    return false;
  }
  list.room = static_cast<int>(std::max<int64_t>({size, 2 * list.room, 8}));
  auto* larger = m.allocate<Value>(list.room);
  std::ranges::copy(list, larger);
  list.items = larger;
  return true;
}

void replace_slice(Machine& m, List& list, const Slice& slice, const Sequence& given) {
  const Value* items = m.copy(given.items, given.size);
  const int count = given.size;
  const Span span = span_of(m, slice, list.size);
  if (m.failed()) return;
  if (span.step != 1) {
    if (count != span.size) return void(m.raise(kValueError));
    for (int i = 0; i < count; ++i) list.items[span.start + i * span.step] = items[i];
  } else if (make_room(m, list, list.size + count - span.size)) {
    const int64_t after = list.size - span.start - span.size;
    const Value* tail = m.copy(list.end() - after, after);
    std::copy_n(tail, after, std::copy_n(items, count, list.items + span.start));
    list.size += count - span.size;
  }
}

Value indexed(Machine& m, Value container, int64_t index) {
  if (container.is_pair()) {
    return small(place_among(m, index, 2) == 0 ? container.first() : container.second());
  }
  const auto* text = container.as<Text>();
  const auto* range = container.as<Range>();
  if (!text && !range && !container.as<Sequence>()) return kNothing;
  const int place = place_among(m, index, container.object()->size);
  if (place < 0) return kNone;
  if (text) return make_text(m, letters_of(*text).substr(place, 1));
  return range ? small(range->start + place * range->step) : container.as<Sequence>()->items[place];
}

}  // namespace

int place_among(Machine& m, int64_t index, int size) {
  if (index >= -size && index < size) return static_cast<int>(index < 0 ? index + size : index);
  m.raise(kIndexError);
  return -1;
}

List& new_list(Machine& m, int room) {
  auto* list = m.make<List>(Kind::kList, kList);
  list->items = m.allocate<Value>(list->room = room);
  return *list;
}

Value make_list(Machine& m, const Value* items, int size) {
  List& list = new_list(m, std::max(size, 4));
  std::copy_n(items, list.size = size, list.items);
  return Value::to(&list);
}

Value make_tuple(Machine& m, Type type, const Value* items, int size) {
  const auto packs = [](Value own) {
    return own.is_int() && own.type() == kInt && fits_in(own.number(), 24);
  };
  if (size == 2 && packs(items[0]) && packs(items[1])) {
    return pair(type, items[0].number(), items[1].number());
  }
  auto* tuple = m.make<Sequence>(Kind::kTuple, type, size);
  tuple->items = m.copy(items, size);
  return Value::to(tuple);
}

Value make_slice(Machine& m, Value start, Value stop, Value step) {
  auto* slice = m.make<Slice>(Kind::kSlice, kSlice, 1);
  slice->start = start;
  slice->stop = stop;
  slice->step = step;
  return Value::to(slice);
}

Value make_text(Machine& m, std::u32string_view letters) {
  auto* text = m.make<Text>(Kind::kText, kStr, static_cast<int>(letters.size()));
  text->letters = m.copy(letters.data(), letters.size());
  text->hash = hash_bytes(letters.size(), letters.data(), letters.size() * sizeof(char32_t)) >> 1;
  return Value::to(text);
}

std::string utf8_of(const Text& text) {
  std::string bytes;
  for (const char32_t letter : letters_of(text)) {
    const int more = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
    bytes += static_cast<char>(more == 0 ? letter : 0xff80 >> more | letter >> 6 * more);
    for (int i = more - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | (letter >> 6 * i & 63));
  }
  return bytes;
}

const Sequence* sequence_in(Machine& m, Value value) {
  if (!value.is_pair()) return value.as<Sequence>();
  const Value items[] = {small(value.first()), small(value.second())};
  auto* tuple = m.make<Sequence>(Kind::kTuple, value.type(), 2);
  tuple->items = m.copy(items, 2);
  return tuple;
}

Value item(Machine& m, Value container, Value key) {
  if (auto* table = container.as<Table>()) return table_item(m, *table, key);
  if (const auto* dict = container.as<Dict>()) {
    if (const Dict::Entry* entry = find_entry(m, *dict, key)) return entry->value;
    const Value given = special(m, kMissing, container, key);
    return given.exists() ? given : m.raise(kKeyError);
  }
  Value found = key.is_int() ? indexed(m, container, key.number()) : kNothing;
  if (const auto* slice = key.as<Slice>()) found = sliced(m, container, *slice);
  if (found.exists()) return found;
  if (auto* view = container.as<View>()) return item(m, Value::to(&view_items(m, *view)), key);
  if (const auto* kind = container.as<Class>()) return item(m, kind->by_name, key);
  found = special(m, kGetItem, container, key);
  return found.exists() ? found : m.fail("a value has no such subscript");
}

void set_item(Machine& m, Value container, Value key, Value value) {
  if (auto* table = container.as<Table>()) return set_table_item(m, *table, key, value);
  if (auto* dict = container.as<Dict>()) return put_entry(m, *dict, key, value);
  auto* list = container.as<List>();
  if (list == nullptr) {
    if (!special(m, kSetItem, container, key, value).exists()) m.fail("a value cannot change");
  } else if (may_change(m, *list)) {
    if (auto* slice = key.as<Slice>()) return replace_slice(m, *list, *slice, items_of(m, value));
    const int place = place_among(m, index_of(m, key), list->size);
    if (place >= 0) list->items[place] = value;
  }
}

void delete_item(Machine& m, Value container, Value key) {
  if (auto* dict = container.as<Dict>()) return delete_entry(m, *dict, key);
  auto* list = container.as<List>();
  if (list == nullptr || !may_change(m, *list)) return void(m.fail("a value cannot change"));
  if (const auto* slice = key.as<Slice>()) {
    if (!slice->step.is(kNone)) return void(m.fail("a slice with a step is deleted"));
    return replace_slice(m, *list, *slice, new_list(m, 0));
  }
  native::pop(m, *list, index_of(m, key));
}

Value native::length(Machine& m, Value value) {
  if (value.is_pair()) return small(2);
  if (const auto* view = value.as<View>()) return small(view_length(*view));
  if (value.as<Sequence>() || value.as<Set>() || value.as<Dict>() || value.as<Text>() ||
      value.as<Range>()) {
    return small(value.object()->size);
  }
  if (const auto* view = value.as<DictView>()) return small(view->dict->size);
  if (const auto* kind = value.as<Class>()) return length(m, kind->contents);
  return small(index_of(m, special(m, kLen, value)));
}

Value native::append(Machine& m, List& list, Value item) {
  if (may_change(m, list) && make_room(m, list, list.size + 1)) list.items[list.size++] = item;
  return kNone;
}

Value native::extend(Machine& m, List& list, Value items) {
  Cursor cursor;
  open(m, cursor, items);
  if (cursor.sequence == nullptr) {
    for (Value own; next(m, cursor, own);) append(m, list, own);
  } else if (const int count = cursor.sequence->size;
             may_change(m, list) && make_room(m, list, list.size + count)) {
    std::copy_n(cursor.sequence->items, count, list.end());
    list.size += count;
  }
  return kNone;
}

Value native::pop(Machine& m, List& list, int64_t index) {
  const int place = may_change(m, list) ? place_among(m, index, list.size) : -1;
  if (place < 0) return kNone;
  const Value taken = list.items[place];
  if (place == 0) {  // as a queue
    ++list.items;
    --list.room;
  } else {
    std::copy(list.items + place + 1, list.end(), list.items + place);
  }
  --list.size;
  return taken;
}

Value native::to_list(Machine& m, const Class& kind, Value items) {
  List& list = new_list(m, 0);
  extend(m, list, items);
  list.type = kind.id;
  return Value::to(&list);
}

Value native::to_tuple(Machine& m, const Class& kind, Value items) {
  const Sequence& own = items_of(m, items);
  return make_tuple(m, kind.id, own.items, own.size);
}

Value native::range(Machine& m, int64_t start, int64_t stop, int64_t step) {
  if (step == 0) return m.raise(kValueError);
  const int64_t size = steps_between(start, stop, step);
  if (size > INT32_MAX) return m.fail("a range has over 2 billion numbers");
  auto* made = m.make<Range>(Kind::kRange, kRange, static_cast<int>(size));
  made->start = start;
  made->step = step;
  return Value::to(made);
}

Value native::join(Machine& m, const Text& separator, Value texts) {
  const Sequence& parts = items_of(m, texts);
  std::u32string joined;
  for (int i = 0; i < parts.size; ++i) {
    const auto* text = parts.items[i].as<Text>();
    if (text == nullptr) return m.fail("what is joined is not text");
    if (joined.size() > Machine::kMostItems) return m.fail("a text has over 16 million letters");
    if (i > 0) joined += letters_of(separator);
    joined += letters_of(*text);
  }
  return make_text(m, joined);
}

Value native::find(Machine&, const Text& text, const Text& part, int64_t start) {
  if (start > text.size) return small(-1);
  if (start < 0) start = std::max<int64_t>(start + text.size, 0);
  const size_t place = letters_of(text).find(letters_of(part), start);
  return small(place == std::u32string_view::npos ? -1 : static_cast<int64_t>(place));
}

Value native::letter(Machine& m, int64_t code) {
  const auto own = static_cast<char32_t>(code);
  return code < 0 || code > 0x10ffff ? m.fail("there is no such letter") : make_text(m, {&own, 1});
}

Value native::letter_code(Machine& m, const Text& text) {
  return text.size == 1 ? small(text.letters[0]) : m.fail("one letter was expected");
}

}  // namespace polygames::compiled
