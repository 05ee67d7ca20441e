// What the files of this folder share, and generated code has no need of.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "games/compiled/natives.h"

namespace polygames::compiled {

using WideInt = __int128;

Value make_int(Machine& m, WideInt number);
Value make_float(Machine& m, double number);
std::optional<WideInt> int_in(Value value);
std::optional<double> float_in(Value value);  // whole numbers too

Value make_text(Machine& m, std::u32string_view letters);
inline std::u32string_view letters_of(const Text& text) {
  return {text.letters, static_cast<size_t>(text.size)};
}
std::string utf8_of(const Text& text);

// Of a tuple, packed or not, or a list. Null for anything else.
const Sequence* sequence_in(Machine& m, Value value);
// Of anything that can be iterated over. It may be the value's own.
const Sequence& items_of(Machine& m, Value value);
List& new_list(Machine& m, int room);
// It raises IndexError, and gives -1, unless there is such a place.
int place_among(Machine& m, int64_t index, int size);

bool may_change(Machine& m, const Object& object);
inline bool has_special(const Machine& m, Name name, Value self) {
  return m.member(self.type(), name).mode == Member::Mode::kMethod;
}
// What a class's own method gives for an operator. It has no value if there is no such method.
Value special(Machine& m, Name name, Value self, Value a = kNothing, Value b = kNothing);

// As Python's, where that is the same in every process.
uint64_t python_hash(Machine& m, Value value);

Dict::Entry* find_entry(Machine& m, const Dict& dict, Value key);
void put_entry(Machine& m, Dict& dict, Value key, Value value);
void delete_entry(Machine& m, Dict& dict, Value key);
bool set_has(Machine& m, const Set& set, Value key);
inline constexpr uint64_t kDeletedHash = ~uint64_t{0};  // which Python gives to no value

// The items that a loop over it gets.
const Sequence& view_items(Machine& m, View& view);
int view_length(const View& view);
bool view_has(Machine& m, View& view, Value item);
Value table_item(Machine& m, Table& table, Value key);
void set_table_item(Machine& m, Table& table, Value key, Value value);
// `view` is the one that has been made of those codes, if any.
void assign_field(Machine& m, const Field& field, int32_t* codes, Value& view, Value value);
Rules& make_rules(Machine& m, Type type, const int32_t* store);

// It differs for values that differ in any way, in their classes too.
uint64_t fingerprint(Machine& m, Value value);
// A copy that cannot change, in other memory.
Value freeze(Machine& m, Value value, Arena& arena);

}  // namespace polygames::compiled
