// What pypolygames/rules/compiler/library/ calls as `native.NAME`, and builds the rest upon.
#pragma once

#include "games/compiled/operations.h"

namespace polygames::compiled::native {

// numbers.cc
Value to_int(Machine& m, Value number);
Value to_float(Machine& m, Value number);
Value floor(Machine& m, Value number);
Value square_root(Machine& m, Value number);
Value logarithm(Machine& m, Value number);
Value count_bits(Machine& m, Value number);
// As printf's %.*f, with any such letter.
Value float_text(Machine& m, Value number, int64_t precision, const Text& letter);
Value parse_float(Machine& m, const Text& text);

// comparing.cc
Value hash(Machine& m, Value value);
// Stably, by a key for each item.
Value sort(Machine& m, List& list, const Sequence& keys);

// sequences.cc
Value length(Machine& m, Value value);
Value append(Machine& m, List& list, Value item);
Value extend(Machine& m, List& list, Value items);
Value pop(Machine& m, List& list, int64_t index);
Value to_list(Machine& m, const Class& kind, Value items);
Value to_tuple(Machine& m, const Class& kind, Value items);
Value range(Machine& m, int64_t start, int64_t stop, int64_t step);
Value join(Machine& m, const Text& separator, Value texts);
Value find(Machine& m, const Text& text, const Text& part, int64_t start);
Value letter(Machine& m, int64_t code);
Value letter_code(Machine& m, const Text& text);

// loops.cc
Value resume(Machine& m, Generator& generator, Value otherwise);
Value enumerate(Machine& m, Value items, int64_t start);
Value zip(Machine& m, Value sources, int64_t is_strict);

// dicts.cc
Value new_dict(Machine& m, const Class& kind, Value factory);
Value factory(Machine& m, const Dict& dict);
Value lookup(Machine& m, const Dict& dict, Value key, Value otherwise);
Value dict_view(Machine& m, Dict& dict, const Class& kind);

// sets.cc
Value new_set(Machine& m, const Class& kind);
Value add(Machine& m, Set& set, Value key);
Value update(Machine& m, Set& set, Value keys);
Value discard(Machine& m, Set& set, Value key);
Value pop_any(Machine& m, Set& set);
Value tidy(Machine& m, Set& set);
Value take_over(Machine& m, Set& set, const Set& other);

// objects.cc
// For a use of a function that Python allows, and the library does not.
Value refuse(Machine& m);
Value class_of(Machine& m, Value value);
Value is_instance(Machine& m, Value value, Value classes);
Value is_callable(Machine& m, Value value);
Value new_instance(Machine& m, const Class& kind);
Value copy_instance(Machine& m, const Instance& instance);
Value has_attribute(Machine& m, Value object, const Text& name);
Value get_attribute(Machine& m, Value object, const Text& name);
Value put_attribute(Machine& m, Value object, const Text& name, Value value, int64_t is_forced);
Value apply(Machine& m, Value callee, const Sequence& arguments, const Dict& keywords);

// keeping.cc
Value cached(Machine& m, Value function, Value arguments);

// views.cc
Value copy_rules(Machine& m, const Rules& rules);
Value store_of(Machine& m, const Rules& rules);
Value listed_moves(Machine& m, Rules& rules, Value legal_moves);
Value choose(Machine& m, Value outcomes, Value weights);
Value read(Machine& m, const Field& field, const Rules& rules);
Value field_of_view(Machine& m, const View& view);
Value copy_view(Machine& m, const View& view);
Value reset(Machine& m, View& view);
Value table_get(Machine& m, Table& table, Value key, Value otherwise);
Value table_values(Machine& m, Table& table);
Value table_count(Machine& m, Table& table, Value value);
Value table_where(Machine& m, Table& table, Value value, int64_t most);
Value neighbours(Machine& m, const Table& table, Value cell);
Value pile_count(Machine& m, const Pile& pile, Value card);
Value pile_change(Machine& m, Pile& pile, Value card, int64_t change);
Value pile_kinds(Machine& m, const Pile& pile);
Value pile_clear(Machine& m, Pile& pile);
Value pile_draw(Machine& m, Pile& pile);
Value stack_top(Machine& m, const Stack& stack);
Value stack_append(Machine& m, Stack& stack, Value thing);
Value stack_pop(Machine& m, Stack& stack, int64_t index);

}  // namespace polygames::compiled::native
