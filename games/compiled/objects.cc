// Classes, attributes and calls.

#include <algorithm>

#include "games/compiled/internal.h"

namespace polygames::compiled {
namespace {

using Mode = Member::Mode;

Value bind_method(Machine& m, Value function, Value self) {
  auto* method = m.make<Method>(Kind::kMethod, kFunction);
  method->function = function;
  method->self = self;
  return Value::to(method);
}

// It has no value if there is none.
Value find_attribute(Machine& m, Value object, Name name) {
  const auto* kind = object.as<Class>();
  if (kind != nullptr && name == kDunderName) return kind->name;
  const Type type = kind != nullptr ? kind->id : object.type();
  const Member& member = m.member(type, name);
  if (kind != nullptr && member.mode >= Mode::kProperty) return m.fail("a class has no such value");
  if (member.mode == Mode::kItem) return item(m, object, small(member.slot));
  if (member.mode == Mode::kField) {
    return object.as<Rules>() ? field_of(m, object, member.value, member.slot) : kNothing;
  }
  if (const auto* own = object.as<Instance>(); own != nullptr && member.slot >= 0) {
    if (own->slots[member.slot].exists()) return own->slots[member.slot];
  }
  if (member.mode == Mode::kProperty) return call(m, member.value, object);
  const bool is_method = member.mode == Mode::kMethod || member.mode == Mode::kOperator;
  if (is_method && kind == nullptr) return bind_method(m, member.value, object);
  if (member.mode != Mode::kClassMethod) return member.value;
  return bind_method(m, member.value, Value::to(m.classes[type]));
}

void store_attribute(Machine& m, Value object, Name name, Value value, bool is_forced) {
  const Member& member = m.member(object.type(), name);
  auto* own = object.as<Instance>();
  if (member.mode == Mode::kField && object.as<Rules>()) {
    const Field& field = *member.value.as<Field>();
    Value unused = kNothing;
    assign_field(m, field, object.as<Rules>()->store + field.at,
                 member.slot < 0 ? unused : own->slots[member.slot], value);
  } else if (member.setter.exists()) {
    call(m, member.setter, object, value);
  } else if (!own || member.slot < 0 || (m.classes[own->type]->is_frozen && !is_forced)) {
    m.fail("an attribute cannot be set");
  } else if (may_change(m, *own)) {
    own->slots[member.slot] = value;
  }
}

Name name_called(Machine& m, const Text& text) {
  const Dict::Entry* entry = find_entry(m, *m.names, Value::to(&text));
  if (entry == nullptr) m.fail("an attribute's name is not known in advance");
  return entry != nullptr ? static_cast<Name>(entry->value.number()) : kDunderName;
}

void place_keywords(Machine& m, const Function& function, const Dict& keywords, Value* slots) {
  const Sequence& names = *function.names;
  for (const auto& [hash, key, value] : std::span(keywords.entries, keywords.filled)) {
    if (!key.exists()) continue;
    const Value name = key;
    const auto* found = std::ranges::find_if(names, [&](Value own) { return equal(m, own, name); });
    if (found == names.end() && function.has_keywords) {
      set_item(m, slots[function.size - 1], key, value);
    } else if (found == names.end() || slots[found - names.begin()].exists()) {
      m.fail("a call has a keyword that it cannot take");
    } else {
      slots[found - names.begin()] = value;
    }
  }
}

Value call_function(Machine& m, const Function& function, const Value* arguments, int count,
                    const Dict* keywords) {
  if (count == function.size && count == function.positional && keywords == nullptr) {
    return function.code(m, function.cells, arguments);
  }
  const int named = function.names->size, placed = std::min(count, function.positional);
  if (count > placed && !function.has_rest) return m.fail("a call has too many arguments");
  auto* slots = m.allocate<Value>(function.size);
  for (int i = 0; i < named; ++i) slots[i] = i < placed ? arguments[i] : kNothing;
  if (function.has_rest) slots[named] = make_tuple(m, kTuple, arguments + placed, count - placed);
  if (function.has_keywords) slots[function.size - 1] = make_dict(m);
  if (keywords != nullptr) place_keywords(m, function, *keywords, slots);
  for (int i = placed; i < named; ++i) {
    if (!slots[i].exists()) slots[i] = function.defaults[i];
    if (!slots[i].exists()) return m.fail("a call has too few arguments");
  }
  return function.code(m, function.cells, slots);
}

}  // namespace

bool may_change(Machine& m, const Object& object) {
  if (object.life != Life::kMutable) m.fail("a constant, or a cached result, is changed");
  return !m.failed();
}

Value special(Machine& m, Name name, Value self, Value a, Value b) {
  if (!has_special(m, name, self)) return kNothing;
  const Value arguments[] = {self, a, b};
  const Value result =
      call_with(m, m.member(self.type(), name).value, arguments, 1 + a.exists() + b.exists());
  return result.is(m.constants[0]) ? kNothing : result;  // that is NotImplemented
}

bool is_subclass(Machine& m, Type type, Value classes) {
  if (const auto* kind = classes.as<Class>()) {
    const auto is_it = [&](Value own) { return own.is(classes); };
    return kind->id == type || std::ranges::any_of(*m.classes[type]->bases, is_it);
  }
  const auto* several = classes.as<Sequence>();
  if (several == nullptr) m.fail("a class was expected");
  return m.enter() && several != nullptr &&
         std::ranges::any_of(*several, [&](Value own) { return is_subclass(m, type, own); });
}

Value any_attribute(Machine& m, Value object, Name name) {
  const Value found = find_attribute(m, object, name);
  return found.exists() ? found : m.fail("a value has no such attribute");
}

void set_attribute(Machine& m, Value object, Name name, Value value) {
  store_attribute(m, object, name, value, false);
}

Value call_with(Machine& m, Value callee, const Value* arguments, int count, const Dict* keywords) {
  if (const auto* own = callee.as<Function>()) {
    return call_function(m, *own, arguments, count, keywords);
  }
  if (!m.enter()) return kNone;
  if (const auto* kind = callee.as<Class>()) {
    return call_with(m, kind->constructor, arguments, count, keywords);
  }
  const auto* method = callee.as<Method>();
  const Value function = method ? method->function : m.member(callee.type(), kCall).value;
  if (!function.exists()) return m.fail("what is called is not a function");
  auto* all = m.allocate<Value>(count + 1);
  all[0] = method ? method->self : callee;
  std::copy_n(arguments, count, all + 1);
  return call_with(m, function, all, count + 1, keywords);
}

Value call_method_with(Machine& m, Name name, const Value* arguments, int count) {
  const Member& member = m.member(arguments[0].type(), name);
  if (member.mode == Mode::kMethod && member.slot < 0) {
    return call_with(m, member.value, arguments, count);
  }
  return call_with(m, attribute(m, arguments[0], name), arguments + 1, count - 1);
}

Value make_closure(Machine& m, Value function, Cells cells, int cell_count, Value defaults) {
  Function* made = m.copy(function.as<Function>());
  made->life = Life::kMutable;
  made->cells = m.copy(cells, cell_count);
  if (const auto* own = defaults.as<Sequence>()) made->defaults = own->items;
  return Value::to(made);
}

Value native::refuse(Machine& m) {
  return m.fail("a built-in is used in a way that is not compiled");
}

Value native::class_of(Machine& m, Value value) { return Value::to(m.classes[value.type()]); }

Value native::is_instance(Machine& m, Value value, Value classes) {
  return boolean(is_subclass(m, value.type(), classes));
}

Value native::is_callable(Machine& m, Value value) {
  return boolean(value.type() == kFunction || value.type() == kClass ||
                 m.member(value.type(), kCall).value.exists());
}

Value native::new_instance(Machine& m, const Class& kind) {
  auto* made = m.make<Instance>(Kind::kInstance, kind.id, ++m.identities);
  made->slots = m.zeroed<Value>(kind.size);
  return Value::to(made);
}

Value native::copy_instance(Machine& m, const Instance& instance) {
  if (instance.kind != Kind::kInstance) return m.fail("a field is copied");
  const Class& kind = *m.classes[instance.type];
  const Value made = new_instance(m, kind);
  std::copy_n(instance.slots, kind.size, made.as<Instance>()->slots);
  return made;
}

Value native::has_attribute(Machine& m, Value object, const Text& name) {
  return boolean(find_attribute(m, object, name_called(m, name)).exists());
}

Value native::get_attribute(Machine& m, Value object, const Text& name) {
  return attribute(m, object, name_called(m, name));
}

Value native::put_attribute(Machine& m, Value object, const Text& name, Value value,
                            int64_t is_forced) {
  store_attribute(m, object, name_called(m, name), value, is_forced != 0);
  return kNone;
}

Value native::apply(Machine& m, Value callee, const Sequence& arguments, const Dict& keywords) {
  return call_with(m, callee, arguments.items, arguments.size, keywords.size ? &keywords : nullptr);
}

}  // namespace polygames::compiled
