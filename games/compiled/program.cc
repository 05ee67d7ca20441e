#include "games/compiled/program.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <stdexcept>

namespace polygames::compiled {
namespace {

constexpr int64_t kFuel = 300'000'000;  // a second or two
constexpr size_t kStackBytes = size_t{256} << 10;
constexpr size_t kMostKeptBytes = size_t{32} << 20;

// Makes an object of each record: a word of its kind, type and length, and then its values.
class Loader {
 public:
  Loader(Runner& m, const Code* code, std::span<const uint64_t> words) : m_(m), code_(code) {
    for (size_t at = 0; at < words.size(); at += 1 + parts_.back().size()) {
      parts_.push_back(words.subspan(at + 1, words[at] >> 32));
      objects.push_back(allocate(static_cast<Kind>(words[at] & 0xff),
                                 static_cast<Type>(words[at] >> 8), parts_.back()));
    }
    is_filled_.resize(objects.size());
    for (size_t i = 0; i < objects.size(); ++i) link(i);
  }

  // It comes after the tables, as keys may have hashes of their own making.
  void fill_tables() {
    for (size_t i = 0; i < objects.size(); ++i) fill(i);
    for (Object* object : objects) object->life = Life::kConstant;
  }

  std::vector<Object*> objects;

 private:
  Value value_of(uint64_t word) const {
    return Value{word}.is_object() ? Value::to(objects.at(word >> 3)) : Value{word};
  }

  Object* allocate(Kind kind, Type type, std::span<const uint64_t> words) {
    const int size = static_cast<int>(words.size()), identity = -static_cast<int>(objects.size());
    switch (kind) {
      case Kind::kText: {
        Object* text = make_text(m_, std::u32string(words.begin(), words.end())).object();
        text->type = type;
        return text;
      }
      case Kind::kWide:
        return make_int(m_, static_cast<int64_t>(words[1]) * (WideInt{1} << 64) + words[0])
            .object();
      case Kind::kFloat:
        return make_float(m_, std::bit_cast<double>(words[0])).object();
      case Kind::kRange: {
        const auto at = [&](int i) { return Value{words[i]}.number(); };
        return native::range(m_, at(0), at(1), at(2)).object();
      }
      case Kind::kDict:
        return make_dict(m_, type).object();
      case Kind::kSet:
        return make_set(m_, type).object();
      case Kind::kFunction:
        return m_.make<Function>(kind, type);
      case Kind::kClass:
        return m_.make<Class>(kind, type);
      case Kind::kInstance:
        return m_.make<Instance>(kind, type, identity);
      case Kind::kField:
        return m_.make<Field>(kind, type, identity);
      default: {
        auto* sequence = m_.make<Sequence>(kind, type, size);
        sequence->items = m_.allocate<Value>(size);
        return sequence;
      }
    }
  }

  void link(size_t index) {
    const Value object = Value::to(objects[index]);
    if (!object.as<Sequence>() && objects[index]->kind < Kind::kFunction) return;
    auto* values = object.as<Sequence>() ? object.as<Sequence>()->items
                                         : m_.allocate<Value>(parts_[index].size());
    std::ranges::transform(parts_[index], values, [&](uint64_t own) { return value_of(own); });
    if (auto* function = object.as<Function>()) link_function(*function, values);
    if (auto* kind = object.as<Class>()) link_class(*kind, values);
    if (auto* own = object.as<Instance>()) own->slots = values;
    if (auto* field = object.as<Field>()) link_field(*field, values + parts_[index].size() - 1);
  }

  void link_function(Function& function, const Value* own) const {
    function.code = code_[own[0].number()];
    function.names = own[1].as<Sequence>();
    function.defaults = own[2].as<Sequence>()->items;
    function.positional = own[3].number();
    function.has_rest = own[4].number() != 0;
    function.has_keywords = own[5].number() != 0;
    function.size = function.names->size + function.has_rest + function.has_keywords;
  }

  static void link_class(Class& kind, const Value* own) {
    kind.id = own[0].number();
    kind.size = own[1].number();
    kind.is_frozen = own[2].number() != 0;
    kind.name = own[3];
    kind.constructor = own[4];
    kind.contents = own[5];
    kind.by_name = own[6];
    kind.bases = own[7].as<Sequence>();
  }

  // Its layout follows its slots, from the last backwards.
  static void link_field(Field& field, const Value* last) {
    for (int32_t* number : {&field.at, &field.extent, &field.low, &field.high}) {
      *number = last--->number();
    }
    for (bool* flag : {&field.is_number, &field.is_list, &field.wraps}) *flag = last--->number();
    field.view_kind = static_cast<Kind>(last--->number());
    field.view = last--->number();
    for (auto** own : {&field.values, &field.keys, &field.most, &field.start, &field.links}) {
      *own = last--->as<Sequence>();
    }
    for (auto** own : {&field.codes, &field.places}) *own = last--->as<Dict>();
    field.first = last->as<Field>();
  }

  void fill(size_t index) {
    if (is_filled_[index]) return;
    is_filled_[index] = true;
    const Value object = Value::to(objects[index]);
    const std::span<const uint64_t> words = parts_[index];
    if (object.as<Sequence>() || object.as<Instance>() || object.as<Set>() || object.as<Dict>()) {
      for (const uint64_t word : words) {
        if (Value{word}.is_object()) fill(word >> 3);
      }
    }
    m_.fuel = m_.failed() ? -1 : kFuel;
    if (auto* dict = object.as<Dict>()) {
      dict->factory = value_of(words[0]);
      for (size_t i = 1; i < words.size(); i += 2) {
        put_entry(m_, *dict, value_of(words[i]), value_of(words[i + 1]));
      }
    }
    if (auto* set = object.as<Set>())
      fill_set(*set, *value_of(words[0]).as<Text>(), words.subspan(1));
    if (auto* field = object.as<Field>()) map_grid(*field);
  }

  // A letter for each slot says whether Python has it empty, full or deleted.
  void fill_set(Set& set, const Text& layout, std::span<const uint64_t> keys) {
    if (layout.size == 0) {
      for (const uint64_t key : keys) native::add(m_, set, value_of(key));
      return;
    }
    set.entries = m_.zeroed<Set::Entry>(layout.size);
    set.mask = layout.size - 1;
    for (int i = 0; i < layout.size; ++i) {
      const Value key = layout.letters[i] == 'f' ? value_of(keys[set.size++]) : kNothing;
      if (layout.letters[i] == 'e') continue;
      set.entries[i] = {key.exists() ? python_hash(m_, key) : kDeletedHash, key};
      ++set.filled;
    }
  }

  void map_grid(Field& field) {
    constexpr int kMostSide = 64;
    for (const Value key : *field.keys) {
      if (!key.is_pair() || std::min(key.first(), key.second()) < 0) return;
      if (std::max(key.first(), key.second()) >= kMostSide) return;
      field.rows = std::max<int>(field.rows, key.first() + 1);
      field.columns = std::max<int>(field.columns, key.second() + 1);
    }
    auto* grid = m_.allocate<int32_t>(field.rows * field.columns);
    std::fill_n(grid, field.rows * field.columns, -1);
    for (int i = 0; const Value key : *field.keys)
      grid[key.first() * field.columns + key.second()] = i++;
    field.grid = grid;
  }

  Runner& m_;
  const Code* code_;
  std::vector<std::span<const uint64_t>> parts_;
  std::vector<bool> is_filled_;
};

// From the last record: the constants, the classes, their members, the names, the store's size.
Tables tables_from(Arena& arena, const Value* last) {
  const Sequence &classes = *last[1].as<Sequence>(), &members = *last[2].as<Sequence>();
  const auto* names = last[3].as<Dict>();
  const int name_count = static_cast<int>(last[4].number());
  auto* by_type = arena.allocate<const Class*>(classes.size);
  std::ranges::transform(classes, by_type, &Value::as<Class>);
  auto* table = arena.allocate<Member>(classes.size * name_count);
  std::fill_n(table, classes.size * name_count, Member{Member::Mode::kAbsent, -1, {}, {}});
  for (const Value member : members) {
    const Value* own = member.as<Sequence>()->items;
    table[own[0].number() * name_count + own[1].number()] = {
        static_cast<Member::Mode>(own[2].number()), static_cast<int16_t>(own[3].number()), own[4],
        own[5]};
  }
  const int store_size = static_cast<int>(last[5].number());
  return {last[0].as<Sequence>()->items, by_type, table, names, name_count, store_size};
}

std::atomic<uint64_t> programs_made;

}  // namespace

Runner& Runner::current() {
  thread_local Runner runner;
  return runner;
}

Runner& Runner::begin(const Program& program) {
  Runner& runner = current();
  runner.begin(program.tables(), program.identity());
  return runner;
}

void Runner::begin(const Tables& tables, uint64_t identity) {
  if (program_ != identity || kept_.bytes() > kMostKeptBytes) {
    static_cast<Tables&>(*this) = tables;
    program_ = identity;
    results_ = {};
    kept_.clear();
  }
  clear();
  refuel();
  const auto stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  stack_end = stack - std::min<uintptr_t>(stack, kStackBytes);
  identities = site = fault_site = refused_site = 0;
  script = {};
  awaited.outcomes = nullptr;
  drawn.clear();
}

void Runner::refuel() {
  fuel = kFuel;
  raised = kNoType;
  reason = nullptr;
}

int64_t Runner::fuel_spent() const { return kFuel - fuel; }

std::string Runner::fault() const {
  if (raised != kNoType) return utf8_of(*classes[raised]->name.as<Text>()) + " is raised";
  return reason != nullptr ? reason : "a call takes over 300 million steps";
}

int64_t Runner::choose(const Sequence& outcomes, const Sequence& weights) {
  if (script.rng == nullptr && !script.may_wait) fail("chance is used outside play() and setup()");
  if (outcomes.size == 1 || failed()) return 0;
  if (script.used < script.answers.size()) {
    return std::min<int>(script.answers[script.used++], outcomes.size - 1);
  }
  double total = 0;
  awaited.odds.clear();
  for (const Value own : weights) total += awaited.odds.emplace_back(float_in(own).value_or(0));
  if (script.rng != nullptr) {
    ++script.used;
    return drawn.emplace_back(
        script.rng->weighted(outcomes.size, [&](int i) { return awaited.odds[i]; }));
  }
  for (double& share : awaited.odds) share /= total;
  if (script.choose) return drawn.emplace_back(script.choose(outcomes, awaited.odds));
  awaited.outcomes = &outcomes;
  awaited.store = copy(watched->store, store_size);
  fail("an outcome is awaited");
  return 0;
}

Value Runner::recall(uint64_t key) {
  const auto found = results_.find(key);
  return found != results_.end() && !failed() ? found->second : kNothing;
}

Value Runner::remember(uint64_t key, Value result) {
  if (result.as<Function>()) return result;  // its cells cannot be kept
  if (kept_.bytes() > 8 * kMostKeptBytes) return fail("cached results take over 256 MB");
  const Value kept = freeze(*this, result, kept_);
  kept_.allocate<char>(32);  // as much as the map takes for it, so that the limit counts that
  if (!failed()) results_[key] = kept;
  return kept;
}

Program::Program(const Code* code, std::span<const uint64_t> words) : identity_(++programs_made) {
  memory_.begin(Tables{}, identity_);
  Loader loader(memory_, code, words);
  const Value* last = static_cast<Sequence*>(loader.objects.back())->items;
  static_cast<Tables&>(memory_) = tables_from(memory_, last);
  loader.fill_tables();
  if (memory_.failed()) throw std::runtime_error("in the constants, " + memory_.fault());
  const Dict& roots = *last[6].as<Dict>();
  for (const auto& [hash, name, value] : std::span(roots.entries, roots.filled)) {
    roots_[utf8_of(*name.as<Text>())] = value;
  }
  for (int i = 0; const Object* own : loader.objects) records_[Value::to(own).bits] = i++;
}

Value Program::root(std::string_view name) const {
  const auto found = roots_.find(std::string(name));
  return found != roots_.end() ? found->second : kNothing;
}

int Program::record_of(Value value) const {
  const auto found = records_.find(value.bits);
  return found != records_.end() ? found->second : -1;
}

}  // namespace polygames::compiled
