// Python's operators and statements, as generated code calls them. The commonest case of each is
// inline.
#pragma once

#include "games/compiled/machine.h"

namespace polygames::compiled {

// Numbers.

Value arithmetic(Machine& m, Name op, Value a, Value b, bool in_place);
Value unary_arithmetic(Machine& m, Name op, Value value);

inline Value unary(Machine& m, Name op, Value value) {
  const bool is_plain = op == kNeg && value.is_int() && fits_in(value.number(), 47);
  return is_plain ? small(-value.number()) : unary_arithmetic(m, op, value);
}

inline bool are_ints(Value a, Value b) { return (a.bits & b.bits & Value::kIntTag) != 0; }

constexpr int64_t bitwise(Name op, int64_t x, int64_t y) {
  return op == kAnd ? x & y : op == kOr ? x | y : x ^ y;
}

template <Name Op, bool InPlace = false>
inline Value binary(Machine& m, Value a, Value b) {
  if (are_ints(a, b)) [[likely]] {
    const int64_t x = a.number(), y = b.number();
    int64_t z = Op == kAdd ? x + y : x - y;
    const bool is_known = Op <= kSub || (Op == kMul && !__builtin_mul_overflow(x, y, &z));
    if (is_known && fits_in(z, 48)) return small(z);
    if (Op == kFloorDiv && x >= 0 && y > 0) return small(x / y);
    if (Op == kMod && x >= 0 && y > 0) return small(x % y);
    if (Op >= kAnd && a.type() == kInt) return small(bitwise(Op, x, y));
  }
  if (Op == kAdd && a.is_pair() && b.is_pair() && a.type() == kCell) {
    const int64_t row = a.first() + b.first(), column = a.second() + b.second();
    if (fits_in(row, 24) && fits_in(column, 24)) return pair(kCell, row, column);
  }
  return arithmetic(m, Op, a, b, InPlace);
}

// Comparisons.

bool object_truth(Machine& m, Value value);
bool objects_equal(Machine& m, Value a, Value b);
bool objects_ordered(Machine& m, Name op, Value a, Value b);
bool contains(Machine& m, Value container, Value item);
bool is_subclass(Machine& m, Type type, Value classes);

inline bool truth(Machine& m, Value value) {
  return value.is_object() ? object_truth(m, value) : value.number() != 0 || value.is_pair();
}

inline bool equal(Machine& m, Value a, Value b) {
  if (((a.bits | b.bits) & Value::kObjectTag) != 0) return objects_equal(m, a, b);
  return ((a.bits ^ b.bits) & ~Value::kTypeBits) == 0;
}

template <Name Op>
inline bool ordered(Machine& m, Value a, Value b) {
  if (!are_ints(a, b)) [[unlikely]] {
    return objects_ordered(m, Op, a, b);
  }
  const int64_t x = a.number(), y = b.number();
  return Op == kLt ? x < y : Op == kGt ? x > y : Op == kLe ? x <= y : x >= y;
}

// Containers.

Value make_tuple(Machine& m, Type type, const Value* items, int size);
Value make_list(Machine& m, const Value* items = nullptr, int size = 0);
Value make_set(Machine& m, Type type = kSet);
Value make_dict(Machine& m, Type type = kDict);
Value make_slice(Machine& m, Value start, Value stop, Value step);
Value item(Machine& m, Value container, Value key);
void set_item(Machine& m, Value container, Value key, Value value);
void delete_item(Machine& m, Value container, Value key);
// Exactly so many; with a `star`, that one is a list of those left over.
void unpack(Machine& m, Value source, Value* items, int size, int star = -1);

template <class... Values>
inline Value tuple_of(Machine& m, Type type, Values... values) {
  const Value items[] = {values..., kNothing};
  if constexpr (sizeof...(values) == 2) {
    const auto fits = [](Value own) {
      return static_cast<Type>(own.bits) == small(0).bits && fits_in(own.number(), 24);
    };
    if ((fits(values) && ...)) return pair(type, items[0].number(), items[1].number());
  }
  return make_tuple(m, type, items, sizeof...(values));
}

template <class... Values>
Value list_of(Machine& m, Values... values) {
  const Value items[] = {values..., kNothing};
  return make_list(m, items, sizeof...(values));
}

inline void unpack_two(Machine& m, Value source, Value& first, Value& second) {
  if (source.is_pair()) {
    first = small(source.first());
    second = small(source.second());
    return;
  }
  Value items[2];
  unpack(m, source, items, 2);
  first = items[0];
  second = items[1];
}

// Loops.

struct Cursor {
  const Sequence* sequence;  // if the source is one, or is read as one
  Value source;
  int32_t at, size;
};

void open(Machine& m, Cursor& cursor, Value source);
Value advance(Machine& m, Cursor& cursor);

// False at the end, and after a fault.
inline bool next(Machine& m, Cursor& cursor, Value& found) {
  if (!m.spend()) return false;
  if (cursor.sequence == nullptr) return (found = advance(m, cursor)).exists();
  if (cursor.at >= cursor.sequence->size) return false;
  found = cursor.sequence->items[cursor.at++];
  return true;
}

inline int64_t index_of(Machine& m, Value value) {
  if (value.is_int()) return value.number();
  m.fail("an index or a count is not a small whole number");
  return 0;
}

template <class Frame>
Frame& start_generator(Machine& m, Generator::Resume resume, Value& made) {
  auto* generator = m.make<Generator>(Kind::kGenerator, kGenerator);
  generator->resume = resume;
  generator->frame = m.zeroed<Frame>();
  made = Value::to(generator);
  return *static_cast<Frame*>(generator->frame);
}

// Attributes and calls.

Value any_attribute(Machine& m, Value object, Name name);
void set_attribute(Machine& m, Value object, Name name, Value value);
Value call_with(Machine& m, Value callee, const Value* arguments, int count,
                const Dict* keywords = nullptr);
// The first argument is the object.
Value call_method_with(Machine& m, Name name, const Value* arguments, int count);
// A copy of a constant function. The defaults are those that it leaves to be worked out.
Value make_closure(Machine& m, Value function, Cells cells, int cell_count, Value defaults);

inline Value attribute(Machine& m, Value object, Name name) {
  const Member& member = m.member(object.type(), name);
  if (member.mode == Member::Mode::kItem) {
    if (object.is_pair()) return small(member.slot == 0 ? object.first() : object.second());
    const auto* tuple = object.as<Sequence>();
    if (tuple != nullptr && member.slot < tuple->size) return tuple->items[member.slot];
  }
  return any_attribute(m, object, name);
}

template <class... Values>
Value call(Machine& m, Value callee, Values... values) {
  const Value arguments[] = {values..., kNothing};
  return call_with(m, callee, arguments, sizeof...(values));
}

template <class... Values>
Value call_method(Machine& m, Name name, Values... values) {
  const Value arguments[] = {values...};
  return call_method_with(m, name, arguments, sizeof...(values));
}

inline Value bound(Machine& m, Value variable) {
  return variable.exists() ? variable : m.fail("a variable is used before it has a value");
}

// The fields of rules, where the code knows which they are.

inline Value value_in(const Field& field, int32_t code) {
  return field.is_number ? small(field.low + code) : field.values->items[code];
}

Value view_of(Machine& m, const Field& field, int32_t* codes);

inline Value field_of(Machine& m, Value rules, Value constant, int slot) {
  const auto& own = *static_cast<Rules*>(rules.object());
  const auto& field = *static_cast<Field*>(constant.object());
  if (slot < 0) return value_in(field, own.store[field.at]);
  if (!own.slots[slot].exists()) own.slots[slot] = view_of(m, field, own.store + field.at);
  return own.slots[slot];
}

inline Value player_of(Value rules) { return small(static_cast<Rules*>(rules.object())->store[0]); }

// Calls one of natives.h, if its arguments are of the kinds that it takes.

template <class T>
struct Argument {
  static bool fits(Value) { return true; }
  static Value from(Value value) { return value; }
};
template <class T>
struct Argument<T&> {
  static bool fits(Value value) { return value.as<T>() != nullptr; }
  static T& from(Value value) { return *static_cast<T*>(value.object()); }
};
template <>
struct Argument<int64_t> {
  static bool fits(Value value) { return value.is_int(); }
  static int64_t from(Value value) { return value.number(); }
};

template <class... Parameters, class... Values>
Value call_native(Machine& m, Value (*native)(Machine&, Parameters...), Values... values) {
  if (!(Argument<Parameters>::fits(values) && ...)) return m.fail("an argument is of a wrong type");
  return native(m, Argument<Parameters>::from(values)...);
}

}  // namespace polygames::compiled
