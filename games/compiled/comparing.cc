// Truth, equality, order and hashes.

#include <algorithm>
#include <bit>
#include <cmath>

#include "games/compiled/internal.h"
#include "games/core/hash.h"

namespace polygames::compiled {
namespace {

template <class T>
bool holds(Name op, const T& x, const T& y) {
  return op == kLt ? x < y : op == kGt ? x > y : op == kLe ? x <= y : op == kGe ? x >= y : x == y;
}

std::optional<bool> numbers_hold(Machine& m, Name op, Value a, Value b) {
  const auto x = float_in(a), y = float_in(b);
  if (!x || !y) return std::nullopt;
  if (const auto i = int_in(a), j = int_in(b); i && j) return holds(op, *i, *j);
  if (*x == *y && (a.as<Wide>() || b.as<Wide>())) m.fail("a comparison would be rounded");
  return holds(op, *x, *y);
}

bool is_subset(Machine& m, const Set& a, const Set& b) {
  return a.size <= b.size && std::all_of(a.entries, a.entries + a.mask + 1, [&](const auto& own) {
           return !own.key.exists() || set_has(m, b, own.key);
         });
}

bool dicts_equal(Machine& m, const Dict& a, const Dict& b) {
  return a.size == b.size && std::all_of(a.entries, a.entries + a.filled, [&](const auto& own) {
           if (!own.key.exists()) return true;
           const Dict::Entry* other = find_entry(m, b, own.key);
           return other != nullptr && equal(m, own.value, other->value);
         });
}

// The first place at which they differ, or at which one ends.
int common_length(Machine& m, const Sequence& a, const Sequence& b) {
  int i = 0;
  while (i < a.size && i < b.size && equal(m, a.items[i], b.items[i])) ++i;
  return i;
}

// A list is unlike a tuple and a deque, but tuples of any classes are alike.
bool are_alike(const Sequence* a, const Sequence* b) {
  return a && b && a->kind == b->kind && (a->kind == Kind::kTuple || a->type == b->type);
}

uint64_t int_hash(WideInt number) {
  constexpr int64_t kModulus = (int64_t{1} << 61) - 1;
  const auto own = static_cast<int64_t>(number % kModulus);
  return own == -1 ? -2 : own;
}

uint64_t small_hash(int64_t number) { return number == -1 ? -2 : number; }

// It is xxHash, with Python's own ending.
class TupleHash {
 public:
  TupleHash& add(uint64_t item) {
    sum_ = std::rotl(sum_ + item * 14029467366897019727U, 31) * 11400714785074694791U;
    return *this;
  }
  uint64_t of_length(uint64_t length) const {
    const uint64_t hash = sum_ + (length ^ kStart ^ 3527539U);
    return hash == kDeletedHash ? 1546275796 : hash;
  }

 private:
  static constexpr uint64_t kStart = 2870177450012600261U;
  uint64_t sum_ = kStart;
};

uint64_t frozenset_hash(const Set& set) {
  uint64_t hash = (set.size + uint64_t{1}) * 1927868237U;
  for (const auto& [own, key] : std::span(set.entries, set.mask + 1)) {
    if (key.exists()) hash ^= (own ^ 89869747U ^ own << 16) * 3644798167U;
  }
  hash = (hash ^ hash >> 11 ^ hash >> 25) * 69069U + 907133923U;
  return hash == kDeletedHash ? 590923713 : hash;
}

uint64_t float_hash(double number) {
  if (std::isinf(number)) return number > 0 ? 314159 : -314159;
  int exponent = 0;
  const auto digits = static_cast<int64_t>(std::ldexp(std::frexp(number, &exponent), 53));
  return int_hash(digits * (WideInt{1} << (((exponent - 53) % 61 + 61) % 61)));
}

}  // namespace

bool object_truth(Machine& m, Value value) {
  const Object& object = *value.object();
  if (const auto* own = value.as<Float>()) return own->number != 0;
  if (const auto* view = value.as<View>()) return view_length(*view) > 0;
  if (const auto* view = value.as<DictView>()) return view->dict->size > 0;
  if (object.kind == Kind::kInstance || object.kind == Kind::kRules) {
    Value answer = special(m, kTruth, value);
    if (!answer.exists()) answer = special(m, kLen, value);
    return !answer.exists() || index_of(m, answer) != 0;
  }
  const bool is_sized = object.kind <= Kind::kRange && object.kind != Kind::kWide;
  return !is_sized || object.size > 0;
}

bool objects_equal(Machine& m, Value a, Value b) {
  if (a.is(b)) return true;
  if (const auto *x = a.as<Text>(), *y = b.as<Text>(); x && y) {
    return x->hash == y->hash && letters_of(*x) == letters_of(*y);
  }
  if (!m.enter()) return false;
  for (const auto& [self, other] : {std::pair{a, b}, std::pair{b, a}}) {
    if (!has_special(m, kEq, self)) continue;
    if (const Value own = special(m, kEq, self, other); own.exists()) return truth(m, own);
  }
  if (a.is(kNone) || b.is(kNone)) return false;  // as when a piece is compared with an empty cell
  if (const Sequence* x = sequence_in(m, a)) {
    const Sequence* y = sequence_in(m, b);
    return are_alike(x, y) && x->size == y->size && common_length(m, *x, *y) == x->size;
  }
  if (const auto *x = a.as<Set>(), *y = b.as<Set>(); x && y) {
    return x->size == y->size && is_subset(m, *x, *y);
  }
  if (const auto *x = a.as<Dict>(), *y = b.as<Dict>(); x && y) return dicts_equal(m, *x, *y);
  if (a.as<Range>() && b.as<Range>()) {
    return equal(m, Value::to(&items_of(m, a)), Value::to(&items_of(m, b)));
  }
  if (const auto *x = a.as<Method>(), *y = b.as<Method>(); x && y) {
    return x->function.is(y->function) && x->self.is(y->self);
  }
  return numbers_hold(m, kEq, a, b).value_or(false);
}

bool objects_ordered(Machine& m, Name op, Value a, Value b) {
  if (!m.enter()) return false;
  if (const auto answer = numbers_hold(m, op, a, b)) return *answer;
  if (const Value own = special(m, op, a, b); own.exists()) return truth(m, own);
  if (const Value own = special(m, op ^ 1, b, a); own.exists()) return truth(m, own);
  if (const auto *x = sequence_in(m, a), *y = sequence_in(m, b); are_alike(x, y)) {
    const int i = common_length(m, *x, *y);
    if (i >= x->size || i >= y->size) return holds(op, x->size, y->size);
    return objects_ordered(m, op, x->items[i], y->items[i]);
  }
  if (const auto *x = a.as<Text>(), *y = b.as<Text>(); x && y) {
    return holds(op, letters_of(*x), letters_of(*y));
  }
  if (const auto *x = a.as<Set>(), *y = b.as<Set>(); x && y) {
    const bool is_less = op == kLt || op == kLe;
    return holds(op, x->size, y->size) && is_subset(m, is_less ? *x : *y, is_less ? *y : *x);
  }
  m.fail("those types have no order");
  return false;
}

bool contains(Machine& m, Value container, Value item) {
  if (const auto* set = container.as<Set>()) return set_has(m, *set, item);
  if (const auto* dict = container.as<Dict>()) return find_entry(m, *dict, item) != nullptr;
  if (auto* view = container.as<View>()) return view_has(m, *view, item);
  if (const auto* own = container.as<Sequence>()) {
    m.fuel -= own->size / 8;
    return std::ranges::any_of(*own, [&](Value other) { return equal(m, other, item); });
  }
  if (const auto* range = container.as<Range>(); range && item.is_int()) {
    const int64_t way = item.number() - range->start, steps = way / range->step;
    return way % range->step == 0 && steps >= 0 && steps < range->size;
  }
  if (const Value own = special(m, kContains, container, item); own.exists()) return truth(m, own);
  Cursor cursor;
  open(m, cursor, container);
  for (Value other; next(m, cursor, other);) {
    if (equal(m, other, item)) return true;
  }
  return false;
}

uint64_t python_hash(Machine& m, Value value) {
  if (value.is_pair()) {
    return TupleHash().add(small_hash(value.first())).add(small_hash(value.second())).of_length(2);
  }
  if (!value.is_object()) return value.is(kNone) ? 0xfca86420 : small_hash(value.number());
  if (const auto* text = value.as<Text>()) return text->hash;
  if (!m.enter()) return 0;
  const Object& object = *value.object();
  if (object.kind == Kind::kTuple) {
    TupleHash hash;
    for (const Value own : *value.as<Sequence>()) hash.add(python_hash(m, own));
    return hash.of_length(object.size);
  }
  if (const auto* set = value.as<Set>(); set && set->type == kFrozenset)
    return frozenset_hash(*set);
  if (const auto whole = int_in(value)) return int_hash(*whole);
  if (const auto* own = value.as<Float>()) return float_hash(own->number);
  if (const auto* own = value.as<Class>()) return own->id;
  if (const auto own = int_in(special(m, kHash, value))) {
    return *own == static_cast<int64_t>(*own) ? small_hash(*own) : int_hash(*own);
  }
  if (!value.as<Instance>() && !value.as<Function>()) m.fail("a value has no hash");
  return mix(object.size) >> 1;
}

Value native::hash(Machine& m, Value value) {
  return make_int(m, static_cast<int64_t>(python_hash(m, value)));
}

// By merging, as the library's sorts may leave their bounds if an order contradicts itself.
Value native::sort(Machine& m, List& list, const Sequence& keys) {
  using Keyed = std::pair<Value, Value>;
  const int size = list.size;
  if (!may_change(m, list) || keys.size != size) return m.fail("a list changes as it is sorted");
  Keyed *from = m.allocate<Keyed>(size), *to = m.allocate<Keyed>(size);
  for (int i = 0; i < size; ++i) from[i] = {keys.items[i], list.items[i]};
  const auto is_less = [&](const Keyed& a, const Keyed& b) {
    if (a.first.as<Set>()) m.fail("sets are sorted, though they have no whole order");
    return m.spend() && ordered<kLt>(m, a.first, b.first);
  };
  for (int run = 1; run < size; run *= 2, std::swap(from, to)) {
    for (int start = 0; start < size; start += 2 * run) {
      const int middle = std::min(start + run, size), end = std::min(middle + run, size);
      std::merge(from + start, from + middle, from + middle, from + end, to + start, is_less);
    }
  }
  for (int i = 0; i < std::min(size, list.size); ++i) list.items[i] = from[i].second;
  return kNone;
}

}  // namespace polygames::compiled
