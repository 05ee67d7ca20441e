// The fields of rules, with the meaning that pypolygames/rules/views.py gives them.

#include <algorithm>
#include <numeric>

#include "games/compiled/internal.h"

namespace polygames::compiled {
namespace {

constexpr int kFewValues = 8;

int number_in(Machine& m, const Dict& numbers, Value key) {
  const Dict::Entry* entry = find_entry(m, numbers, key);
  return entry != nullptr ? static_cast<int>(entry->value.number()) : -1;
}

// The number of a key, or -1.
inline int place_of(Machine& m, const Field& field, Value key) {
  if (key.is_pair() && field.grid != nullptr) {
    const int64_t row = key.first(), column = key.second();
    const bool is_within = row >= 0 && row < field.rows && column >= 0 && column < field.columns;
    return is_within ? field.grid[row * field.columns + column] : -1;
  }
  if (key.is_int() && field.is_list) {
    return key.number() >= 0 && key.number() < field.keys->size ? key.number() : -1;
  }
  return number_in(m, *field.places, key);
}

// As a subscript has it: it may count from the end, and raises if there is none.
inline int required_place(Machine& m, const Field& field, Value key, bool may_wrap) {
  if (key.is_int() && field.is_list && may_wrap) {
    return place_among(m, key.number(), field.keys->size);
  }
  const int place = place_of(m, field, key);
  if (place < 0 && field.is_list && key.is_object()) m.fail("a list has no such subscript");
  if (place < 0) m.raise(field.is_list ? kIndexError : kKeyError);
  return place;
}

// -1 if the field cannot hold it.
int code_of(Machine& m, const Field& field, Value value) {
  if (field.is_number && value.is_int()) {
    const bool fits = value.number() >= field.low && value.number() <= field.high;
    return fits ? value.number() - field.low : -1;
  }
  if (!field.is_number && field.values->size <= kFewValues) {
    for (int code = 0; code < field.values->size; ++code) {
      if (field.values->items[code].is(value)) return code;
    }
  }
  return number_in(m, *field.codes, value);
}

inline Value part_at(Machine& m, View& table, int place) {
  const Field& part = *table.field->first;
  if (part.is_scalar()) return value_in(part, table.codes[place]);
  if (!table.parts[place].exists()) {
    table.parts[place] = view_of(m, part, table.codes + place * part.extent);
  }
  return table.parts[place];
}

void move_view(View& view, int32_t* codes) {
  for (int i = 0; view.parts != nullptr && i < view.field->keys->size; ++i) {
    if (auto* own = view.parts[i].as<View>()) move_view(*own, codes + (own->codes - view.codes));
  }
  view.codes = codes;
}

// Whether all that equals it has its hash, so that a field's own code for it can be looked up.
bool is_plain(Value value) {
  const auto is_atom = [](Value own) { return !own.is_object() || own.as<Text>(); };
  if (is_atom(value)) return true;
  return value.object()->kind == Kind::kTuple &&
         std::ranges::all_of(*value.as<Sequence>(), is_atom);
}

// Calls `take(place, holds_the_value)` with each place, until that gives false.
template <class Take>
void compare_places(Machine& m, Table& table, Value value, Take take) {
  const Field& part = *table.field->first;
  const int size = table.field->keys->size;
  m.fuel -= size / 8;
  if (part.is_scalar() && is_plain(value)) {
    const int32_t code = code_of(m, part, value), *codes = table.codes;
    for (int i = 0; i < size && take(i, codes[i] == code);) ++i;
  } else {
    for (int i = 0; i < size && take(i, equal(m, part_at(m, table, i), value));) ++i;
  }
}

}  // namespace

Value view_of(Machine& m, const Field& field, int32_t* codes) {
  auto* view = m.make<View>(field.view_kind, field.view);
  view->field = &field;
  view->codes = codes;
  if (!field.first->is_scalar()) view->parts = m.zeroed<Value>(field.keys->size);
  return Value::to(view);
}

void assign_field(Machine& m, const Field& field, int32_t* codes, Value& view, Value value) {
  if (m.failed() || view.is(value)) return;
  if (field.is_scalar()) {
    const int code = code_of(m, field, value);
    if (code < 0) return void(m.raise(kValueError));
    *codes = code;
    return;
  }
  // Whoever holds the old view keeps the old contents.
  if (auto* old = view.as<View>()) move_view(*old, m.copy(codes, field.extent));
  view = kNothing;
  if (!special(m, kFill, view_of(m, field, codes), value).exists()) m.fail("a field cannot be set");
}

Rules& make_rules(Machine& m, Type type, const int32_t* store) {
  auto* rules = m.make<Rules>(Kind::kRules, type);
  rules->slots = m.zeroed<Value>(m.classes[type]->size);
  rules->store = m.copy(store, m.store_size);
  m.fuel -= m.store_size / 64;
  return *rules;
}

int view_length(const View& view) {
  const int32_t *begin = view.codes, *end = begin + view.field->extent;
  if (view.kind == Kind::kPile) return std::accumulate(begin, end, 0);
  return view.kind == Kind::kStack ? std::find(begin, end, 0) - begin : view.field->keys->size;
}

const Sequence& view_items(Machine& m, View& view) {
  const Field& field = *view.field;
  if (auto* table = Value::to(&view).as<Table>()) {
    return field.is_list ? *native::table_values(m, *table).as<List>() : *field.keys;
  }
  List& list = new_list(m, view_length(view));
  for (int i = 0; list.size < list.room; ++i) {
    if (view.kind == Kind::kStack) {
      list.items[list.size++] = value_in(*field.first, view.codes[list.room - 1 - i]);
    } else {
      std::fill_n(list.end(), view.codes[i], field.keys->items[i]);
      list.size += view.codes[i];
    }
  }
  return list;
}

bool view_has(Machine& m, View& view, Value item) {
  if (view.kind == Kind::kStack || (view.kind == Kind::kTable && view.field->is_list)) {
    return contains(m, Value::to(&view_items(m, view)), item);
  }
  const int place = place_of(m, *view.field, item);
  return place >= 0 && (view.kind == Kind::kTable || view.codes[place] > 0);
}

Value table_item(Machine& m, Table& table, Value key) {
  const Field& field = *table.field;
  if (key.as<Slice>() && field.is_list) return item(m, native::table_values(m, table), key);
  const int place = required_place(m, field, key, field.wraps);
  return place < 0 ? kNone : part_at(m, table, place);
}

void set_table_item(Machine& m, Table& table, Value key, Value value) {
  const Field& part = *table.field->first;
  const int place = required_place(m, *table.field, key, table.field->wraps);
  if (place < 0) return;
  Value unused = kNothing;
  assign_field(m, part, table.codes + place * part.extent,
               part.is_scalar() ? unused : table.parts[place], value);
}

Value native::copy_rules(Machine& m, const Rules& rules) {
  return Value::to(&make_rules(m, rules.type, rules.store));
}

Value native::store_of(Machine& m, const Rules& rules) {
  List& codes = new_list(m, m.store_size);
  std::transform(rules.store, rules.store + m.store_size, codes.items, small);
  return make_tuple(m, kTuple, codes.items, m.store_size);
}

// Many rules ask for their legal moves again, to see whether the game is over.
Value native::listed_moves(Machine& m, Rules& rules, Value legal_moves) {
  if (!rules.listed.exists() ||
      !std::equal(rules.store, rules.store + m.store_size, rules.listed_for)) {
    int32_t* before = m.copy(rules.store, m.store_size);
    const Value moves = call(m, legal_moves, Value::to(&rules));
    if (moves.type() != kList || !moves.as<List>() || m.failed()) return moves;
    rules.listed = moves;
    rules.listed_for = before;
  }
  const List& moves = *rules.listed.as<List>();
  return make_list(m, moves.items, moves.size);
}

Value native::choose(Machine& m, Value outcomes, Value weights) {
  const Sequence &own = items_of(m, outcomes), &odds = items_of(m, weights);
  if (own.size == 0 || own.size != odds.size) return m.fail("chance has no outcome");
  return own.items[m.failed() ? 0 : m.choose(own, odds)];
}

Value native::read(Machine& m, const Field& field, const Rules& rules) {
  if (field.at <= 0) return m.fail("a field is not one of the rules'");
  int32_t* codes = rules.store + field.at;
  return field.is_scalar() ? value_in(field, *codes) : view_of(m, field, codes);
}

Value native::field_of_view(Machine&, const View& view) { return Value::to(view.field); }

Value native::copy_view(Machine& m, const View& view) {
  return view_of(m, *view.field, m.copy(view.codes, view.field->extent));
}

Value native::reset(Machine&, View& view) {
  std::ranges::transform(*view.field->start, view.codes, &Value::number);
  return kNone;
}

Value native::table_get(Machine& m, Table& table, Value key, Value otherwise) {
  const int place = place_of(m, *table.field, key);
  return place < 0 ? otherwise : part_at(m, table, place);
}

Value native::table_values(Machine& m, Table& table) {
  List& list = new_list(m, table.field->keys->size);
  for (; list.size < list.room; ++list.size) list.items[list.size] = part_at(m, table, list.size);
  return Value::to(&list);
}

Value native::table_count(Machine& m, Table& table, Value value) {
  int count = 0;
  compare_places(m, table, value, [&](int, bool holds) {
    count += holds ? 1 : 0;
    return true;
  });
  return small(count);
}

Value native::table_where(Machine& m, Table& table, Value value, int64_t most) {
  const Sequence& keys = *table.field->keys;
  List& list = new_list(m, std::clamp<int64_t>(most, 1, keys.size + 1));
  Value *next = list.items, *const end = next + list.room;
  compare_places(m, table, value, [&, all = keys.items](int place, bool holds) {
    *next = all[place];
    next += holds ? 1 : 0;  // with no branch, as none could be foreseen
    return next != end;
  });
  list.size = static_cast<int>(next - list.items);
  return Value::to(&list);
}

Value native::neighbours(Machine& m, const Table& table, Value cell) {
  const Field& field = *table.field;
  if (field.links->size == 0) return m.fail("only a board has neighbours");
  const int place = required_place(m, field, cell, false);
  return place < 0 ? kNone : field.links->items[place];
}

Value native::pile_count(Machine& m, const Pile& pile, Value card) {
  const int place = place_of(m, *pile.field, card);
  return small(place < 0 ? 0 : pile.codes[place]);
}

Value native::pile_change(Machine& m, Pile& pile, Value card, int64_t change) {
  const int place = place_of(m, *pile.field, card);
  const int64_t count = place < 0 ? -1 : pile.codes[place] + change;
  if (count < 0 || count > pile.field->most->items[place].number()) return m.raise(kValueError);
  pile.codes[place] = static_cast<int32_t>(count);
  return kNone;
}

Value native::pile_kinds(Machine& m, const Pile& pile) {
  const Sequence& keys = *pile.field->keys;
  List& list = new_list(m, keys.size);
  for (int i = 0; i < keys.size; ++i) {
    if (pile.codes[i] > 0) list.items[list.size++] = keys.items[i];
  }
  return Value::to(&list);
}

Value native::pile_clear(Machine&, Pile& pile) {
  std::fill_n(pile.codes, pile.field->extent, 0);
  return kNone;
}

Value native::pile_draw(Machine& m, Pile& pile) {
  List& counts = new_list(m, pile.field->extent);
  for (const int32_t count : std::span(pile.codes, counts.room)) {
    if (count > 0) counts.items[counts.size++] = small(count);
  }
  if (counts.size == 0) return m.raise(kIndexError);
  const Value card = choose(m, pile_kinds(m, pile), Value::to(&counts));
  if (!m.failed()) pile_change(m, pile, card, -1);
  return card;
}

Value native::stack_top(Machine&, const Stack& stack) {
  return value_in(*stack.field->first, stack.codes[0]);
}

Value native::stack_append(Machine& m, Stack& stack, Value thing) {
  const int code = code_of(m, *stack.field->first, thing), height = view_length(stack);
  if (code <= 0 || height == stack.field->extent - 1) return m.raise(kValueError);
  std::copy_backward(stack.codes, stack.codes + height, stack.codes + height + 1);
  stack.codes[0] = code;
  return kNone;
}

Value native::stack_pop(Machine& m, Stack& stack, int64_t index) {
  const int height = view_length(stack), place = place_among(m, index, height);
  if (place < 0) return kNone;
  int32_t* slot = stack.codes + height - 1 - place;
  const Value thing = value_in(*stack.field->first, *slot);
  std::copy(slot + 1, stack.codes + height + 1, slot);
  return thing;
}

}  // namespace polygames::compiled
