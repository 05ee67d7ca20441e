// Python's values, as compiled rules hold them: see "Compiled rules" in docs/architecture.md.
//
// Every game's generated code includes this, so it uses none of the C++ library, which is slow to
// compile. The enumerations are mirrored in pypolygames/rules/compiler/constants.py.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace polygames::compiled {

// A class, by its number. Those of the rules follow these.
using Type = uint16_t;
// clang-format off
enum : uint8_t {
  kNoType, kNoneType, kBool, kInt, kFloat, kStr, kTuple, kCell, kDirection, kList, kDict, kSet,
  kFrozenset, kRange, kSlice, kFunction, kGenerator, kClass, kKeys, kValues, kItems,
  kIndexError, kKeyError, kValueError, kZeroDivisionError, kStopIteration,
};

// An attribute, by its number. Each operator is followed by its reflected and in-place forms.
using Name = int;
enum : uint8_t {
  kAdd = 0, kSub = 3, kMul = 6, kTrueDiv = 9, kFloorDiv = 12, kMod = 15, kPow = 18, kLShift = 21,
  kRShift = 24, kAnd = 27, kOr = 30, kXor = 33,
  kLt = 36, kGt, kLe, kGe, kEq, kHash, kTruth, kLen, kIter, kContains, kGetItem, kSetItem, kMissing,
  kCall, kNeg, kPos, kInvert, kDunderName, kFill,
};

// How an object lies in memory.
enum class Kind : uint8_t {
  kTuple, kList, kSlice, kText, kWide, kFloat, kDict, kSet, kRange, kFunction, kClass, kInstance,
  kField, kRules, kTable, kPile, kStack, kDictView, kMethod, kGenerator,
};
// clang-format on

enum class Life : uint8_t {
  kMutable,
  kFrozen,    // a copy that outlives the call that made it
  kConstant,  // as long as the game
};

struct Object {
  Kind kind;
  Life life;
  Type type;
  int32_t size;
};

// A pointer to an object; or else 48 bits of content, 13 of its type, and a tag. What is held so:
// whole numbers with bools and IntEnums, tuples of two small ones such as cells, None, and enums.
struct Value {
  static constexpr uint64_t kIntTag = 1, kPairTag = 2, kObjectTag = 4, kTypeBits = 0xfff8;

  static constexpr Value packed(int64_t content, Type type, uint64_t tag) {
    return {static_cast<uint64_t>(content) << 16 | uint64_t{type} << 3 | tag};
  }
  static Value to(const Object* object) {
    return {reinterpret_cast<uintptr_t>(object) | kObjectTag};
  }

  bool is(Value other) const { return bits == other.bits; }
  bool exists() const { return bits != 0; }
  bool is_int() const { return (bits & kIntTag) != 0; }
  bool is_pair() const { return (bits & kPairTag) != 0; }
  bool is_object() const { return (bits & kObjectTag) != 0; }

  int64_t number() const { return static_cast<int64_t>(bits) >> 16; }
  int64_t first() const { return static_cast<int64_t>(bits) >> 40; }
  int64_t second() const { return static_cast<int64_t>(bits << 24) >> 40; }
  Object* object() const {
    return reinterpret_cast<Object*>(bits - kObjectTag);  // NOLINT(performance-no-int-to-ptr)
  }
  Type type() const { return is_object() ? object()->type : (bits & kTypeBits) >> 3; }

  // Null unless it is one.
  template <class T>
  T* as() const {
    const bool fits = is_object() && object()->kind >= T::kFirst && object()->kind <= T::kLast;
    return fits ? static_cast<T*>(object()) : nullptr;
  }

  uint64_t bits;
};

// No value: of a variable that has none yet, and at the end of an iterator.
inline constexpr Value kNothing{};
inline constexpr Value kNone = Value::packed(0, kNoneType, 0);

constexpr bool fits_in(int64_t number, int bits) {
  return number >= -(int64_t{1} << (bits - 1)) && number < int64_t{1} << (bits - 1);
}
constexpr Value small(int64_t number) { return Value::packed(number, kInt, Value::kIntTag); }
constexpr Value boolean(bool truth) { return Value::packed(truth, kBool, Value::kIntTag); }
constexpr Value pair(Type type, int64_t first, int64_t second) {
  return Value::packed(first * (1 << 24) + (second & 0xffffff), type, Value::kPairTag);
}

template <Kind First, Kind Last = First, class Base = Object>
struct OfKind : Base {
  static constexpr Kind kFirst = First, kLast = Last;
};

struct Sequence : OfKind<Kind::kTuple, Kind::kList> {
  Value* begin() const { return items; }
  Value* end() const { return items + size; }

  Value* items;
  int32_t room;
};
using List = OfKind<Kind::kList, Kind::kList, Sequence>;

struct Slice : OfKind<Kind::kSlice> {
  Value start, stop, step;
};

struct Text : OfKind<Kind::kText> {
  uint64_t hash;
  char32_t* letters;
};

// A whole number that is too large for a Value. One that is too large for this is a fault.
struct Wide : OfKind<Kind::kWide> {
  uint64_t low, high;
};

struct Float : OfKind<Kind::kFloat> {
  double number;
};

struct Dict : OfKind<Kind::kDict> {
  struct Entry {
    uint64_t hash;
    Value key, value;  // no key, once deleted
  };

  Entry* entries;  // in the order of their insertion
  int32_t* index;  // by hash: one more than the number of an entry. It has twice their room
  int32_t filled, room;
  Value factory;  // of a defaultdict
};

struct Set : OfKind<Kind::kSet> {
  struct Entry {
    uint64_t hash;
    Value key;
  };

  Entry* entries;
  int32_t filled, mask, finger;
};

struct DictView : OfKind<Kind::kDictView> {
  Dict* dict;
};

struct Range : OfKind<Kind::kRange> {
  int64_t start, step;
};

class Machine;
using Cells = Value* const*;  // the variables that a function shares with those around it
using Code = Value (*)(Machine&, Cells, const Value* arguments);

// Its size counts its named parameters, and then any *rest and **keywords.
struct Function : OfKind<Kind::kFunction> {
  Code code;
  Cells cells;
  const Sequence* names;
  const Value* defaults;  // for each name
  int32_t positional;
  bool has_rest, has_keywords;
};

struct Method : OfKind<Kind::kMethod> {
  Value function, self;
};

struct Generator : OfKind<Kind::kGenerator> {
  using Resume = Value (*)(Machine&, Generator&);

  Resume resume;
  void* frame;
  int state;  // the yield to go on from; 0 at the start, and -1 at the end
};

struct Member {
  // An operator is a method that the machine has no need of, as it does the same itself.
  enum class Mode : uint8_t {
    kAbsent,
    kConstant,
    kMethod,
    kOperator,
    kClassMethod,
    kProperty,
    kItem,
    kField
  };

  Mode mode;
  int16_t slot;  // where an instance, a named tuple or the rules keep it; or -1
  Value value, setter;
};

// Its size counts the slots of an instance.
struct Class : OfKind<Kind::kClass> {
  Type id;
  bool is_frozen;
  Value name, constructor;
  Value contents;  // an enum's members, in a tuple; and by their names
  Value by_name;
  const Sequence* bases;  // itself too
};

// Its size is its identity.
struct Instance : OfKind<Kind::kInstance, Kind::kRules> {
  Value* slots;
};

// As in pypolygames/rules/fields.py. All the parts of a table have the shape of its first.
struct Field : OfKind<Kind::kField, Kind::kField, Instance> {
  bool is_scalar() const { return view == kNoType; }

  int32_t at, extent;
  Kind view_kind;
  Type view;
  bool is_number, is_list, wraps;
  int32_t low, high;
  const Sequence *values, *keys, *most, *start, *links;
  const Dict *codes, *places;  // the number of each value, and of each key
  const Field* first;
  const int32_t* grid;  // as `places`, if every key is a cell; -1 off the board
  int32_t rows, columns;
};

struct Rules : OfKind<Kind::kRules, Kind::kRules, Instance> {
  int32_t* store;
  Value listed;  // its legal moves, and the store that had them
  int32_t* listed_for;
};

// As in pypolygames/rules/views.py.
struct View : OfKind<Kind::kTable, Kind::kStack> {
  const Field* field;
  int32_t* codes;
  Value* parts;  // the views of a nested table, once they are asked for
};
using Table = OfKind<Kind::kTable, Kind::kTable, View>;
using Pile = OfKind<Kind::kPile, Kind::kPile, View>;
using Stack = OfKind<Kind::kStack, Kind::kStack, View>;

}  // namespace polygames::compiled
