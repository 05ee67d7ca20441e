#include "cpp/bindings/compiled_host.h"

#include <cmath>
#include <numeric>

#include "cpp/bindings/description.h"
#include "games/core/errors.h"

namespace polygames::bindings {
namespace {

using compiled::Runner;
using compiled::Sequence;
using compiled::Value;

// As pypolygames/rules/ has them.
constexpr int kMostLegalMoves = 30'000, kMostOutcomes = 4096;
constexpr size_t kKnownMoveSlots = size_t{1} << 18;

// Each sets `into` to what a value of Python's stands for.

template <class Number>
  requires std::is_arithmetic_v<Number>
void read_value(Runner& m, Value value, Number& into) {
  const std::optional<double> number = compiled::float_in(value);
  if (!number) m.fail("a number was expected");
  into = static_cast<Number>(number.value_or(0));
}

void read_value(Runner& m, Value value, std::string& into) {
  const auto* text = value.as<compiled::Text>();
  if (text == nullptr) m.fail("text was expected");
  into = text != nullptr ? utf8_of(*text) : "";
}

template <class Item>
void read_value(Runner& m, Value value, std::vector<Item>& into);

template <class Tuple>
  requires(std::tuple_size<Tuple>::value > 0)
void read_value(Runner& m, Value value, Tuple& into) {
  Value parts[std::tuple_size_v<Tuple>];
  unpack(m, value, parts, std::size(parts));
  const Value* part = parts;
  std::apply([&](auto&... own) { (read_value(m, *part++, own), ...); }, into);
}

template <class Item>
void read_value(Runner& m, Value value, std::vector<Item>& into) {
  into.clear();
  for (const Value own : items_of(m, value)) read_value(m, own, into.emplace_back());
}

Fault fault_of(const Runner& m) { return {m.fault(), m.fault_site, m.refused_site}; }

[[noreturn]] void throw_fault(const Fault& fault) {
  throw UserError("the game's rules have failed: " + fault.reason);
}

template <class Result>
Result result_of(Runner& m, Value value) {
  Result result{};
  read_value(m, value, result);
  if (m.failed()) throw_fault(fault_of(m));
  return result;
}

void flatten(Runner& m, Value nested, std::vector<float>& numbers) {
  if (const auto number = compiled::float_in(nested)) {
    numbers.push_back(static_cast<float>(*number));
  } else if (!m.enter() || (!nested.as<Sequence>() && !nested.is_pair())) {
    m.fail("the planes are not numbers in lists");
  } else {
    for (const Value own : items_of(m, nested)) flatten(m, own, numbers);
  }
}

void find_keys(Runner& m, const Sequence& values, Keys& keys) {
  keys.clear();
  for (const Value own : values)
    keys.push_back(own.is(compiled::kNone) ? 0 : fingerprint(m, own) + 1);
}

const CompiledPosition& compiled_position(const HostedPosition& position) {
  return static_cast<const CompiledPosition&>(position);
}

}  // namespace

CompiledHost::CompiledHost(const compiled::Code* code, std::span<const uint64_t> constants)
    : program_(code, constants),
      setup_(program_.root("setup")),
      play_(program_.root("play")),
      result_(program_.root("result")),
      chances_(program_.root("chances")),
      legal_moves_(program_.root("legal_moves")),
      type_(program_.root("class").as<compiled::Class>()->id),
      players_(static_cast<int>(program_.root("players").number())),
      terms_(static_cast<int>(program_.root("move_terms").number())),
      has_keys_(program_.root("things").exists()),
      first_store_(
          result_of<std::vector<int32_t>>(Runner::begin(program_), program_.root("store"))),
      known_moves_(kKnownMoveSlots) {}

CompiledHost::~CompiledHost() {
  for (const auto& own : known_moves_) delete own.load();
}

std::shared_ptr<Game> CompiledHost::make_game(const std::shared_ptr<CompiledHost>& host) {
  const auto read = [&]<class T>(const char* name, T& into) {
    into = result_of<T>(Runner::begin(host->program_), host->program_.root(name));
  };
  std::array<int, 3> shape{};
  read("shape", shape);
  return make_described_game(read, host,
                             {.costly_moves = !host->has_cheap_moves(shape[1] * shape[2])});
}

// In steps of the machine's, and not in seconds, so that a seed gives the same search everywhere.
bool CompiledHost::has_cheap_moves(int cells) {
  constexpr int kPlies = 200, kStepsForACell = 16;
  Rng rng(0);
  Fault fault;
  int64_t spare = 0;
  std::shared_ptr<CompiledPosition> position;
  for (int ply = 0; ply < kPlies; ++ply) {
    if (position && position->mover == kNobody) position = nullptr;
    const int count = position ? static_cast<int>(position->actions.size()) : 1;
    const int place = rng.below(count);
    const bool is_choice = position && position->mover >= 0;
    if (is_choice) {
      CompiledHost::may_end_with(*position, position->actions[place]);
      spare -= count * Runner::current().fuel_spent();
    }
    position = try_step(position.get(), place, fault);
    if (is_choice && position) spare += kStepsForACell * cells + Runner::current().fuel_spent();
  }
  return spare >= 0;
}

compiled::Rules& CompiledHost::begin(Runner& m, std::span<const int32_t> store) const {
  compiled::Rules& rules = make_rules(m, type_, store.data());
  m.watched = &rules;
  return rules;
}

// The call that is under way in `from`, or else its move with that place. The trail ends with the
// outcomes of that call so far.
compiled::Rules& CompiledHost::make_move(Runner& m, const CompiledPosition* from, int place,
                                         const Trail& trail, Runner::Script script) const {
  const bool is_resumed = from != nullptr && from->is_mid_move;
  const CompiledPosition* base = is_resumed ? from->base.get() : from;
  compiled::Rules& rules = begin(m, base != nullptr ? base->store : first_store_);
  const size_t before = base != nullptr ? base->trail.size() + 1 : 0;
  m.script = std::move(script);
  m.script.may_wait = true;
  if (is_resumed) m.script.answers = std::span(trail).subspan(before);
  if (base == nullptr) {
    call(m, setup_, Value::to(&rules));
  } else {
    call(m, play_, Value::to(&rules), base->options[is_resumed ? trail[before - 1] : place]);
  }
  m.script = {};
  return rules;
}

CompiledHost::Outlook CompiledHost::look_at(Runner& m, const compiled::Rules& rules) const {
  const Value self = Value::to(&rules);
  const int32_t* before = m.copy(rules.store, m.store_size);
  const auto is_return = [](Value own) {
    return std::abs(compiled::float_in(own).value_or(2)) <= 1;
  };
  Outlook outlook;
  bool is_proper = true;
  if (const Value result = call(m, result_, self); !result.is(compiled::kNone)) {
    outlook.numbers = &items_of(m, result);
    is_proper = !result.as<compiled::Set>() && !result.as<compiled::Dict>() &&
                outlook.numbers->size == players_ &&
                std::ranges::all_of(*outlook.numbers, is_return);
  } else if (const Value odds = chances_.exists() ? call(m, chances_, self) : compiled::kNone;
             truth(m, odds)) {
    const Sequence& outcomes = items_of(m, odds);
    compiled::List& shares = new_list(m, 0);
    double total = 0;
    for (const Value own : outcomes) {
      compiled::native::append(m, shares, item(m, odds, own));
      total += compiled::float_in(item(m, odds, own)).value_or(0);
      is_proper &= compiled::float_in(item(m, odds, own)).value_or(0) > 0;
    }
    outlook = {kChance, &outcomes, &shares};
    is_proper &=
        odds.as<compiled::Dict>() && outcomes.size <= kMostOutcomes && std::abs(total - 1) < 1e-5;
  } else {
    outlook = {before[0], &items_of(m, call(m, legal_moves_, self))};
    is_proper = outlook.options->size > 0 && outlook.options->size <= kMostLegalMoves;
  }
  if (!is_proper || !std::equal(before, before + m.store_size, rules.store)) {
    m.fail("result(), chances() or legal_moves() breaks the contract");
  }
  return outlook;
}

std::shared_ptr<CompiledPosition> CompiledHost::try_step(const CompiledPosition* from, int place,
                                                         Fault& fault) {
  auto made = std::make_shared<CompiledPosition>();
  if (from != nullptr) {
    made->trail.reserve(from->trail.size() + 1);
    made->trail = from->trail;
    made->trail.push_back(place);
  }
  Runner& m = Runner::begin(program_);
  describe(m, make_move(m, from, place, made->trail, {}), *made);
  if (made->is_mid_move && from != nullptr) {
    made->base = from->is_mid_move ? from->base : from->shared_from_this();
  }
  if (!m.failed()) return made;
  fault = fault_of(m);
  return nullptr;
}

void CompiledHost::describe(Runner& m, const compiled::Rules& rules, CompiledPosition& made) {
  const int32_t* store = rules.store;
  Outlook outlook{kChance, m.awaited.outcomes};
  if (outlook.options != nullptr) {
    m.refuel();
    store = m.awaited.store;
    made.is_mid_move = true;
    made.numbers = m.awaited.odds;
  } else {
    outlook = look_at(m, rules);
  }
  made.mover = outlook.mover;
  made.store.assign(store, store + m.store_size);
  if (outlook.numbers != nullptr) read_value(m, Value::to(outlook.numbers), made.numbers);
  if (outlook.options == nullptr || m.failed()) return;
  made.options.assign(outlook.options->begin(), outlook.options->end());
  made.actions.resize(made.options.size());
  std::iota(made.actions.begin(), made.actions.end(), 0);
  if (made.mover >= 0) find_logits(m, made);
  if (has_keys_) find_keys(m, *outlook.options, made.keys);
  for (Value& own : made.options) own = freeze(m, own, made.memory);
}

// Each outcome by itself would make the call again from its start.
std::shared_ptr<HostedPosition> CompiledHost::finish_move(const HostedPosition& position,
                                                          const ChooseOutcome& choose,
                                                          Actions& taken) {
  const CompiledPosition& from = compiled_position(position);
  Runner& m = Runner::begin(program_);
  Keys keys;
  const auto by_keys = [&](const Sequence& outcomes, std::span<const double> odds) {
    find_keys(m, outcomes, keys);
    return choose(keys, odds);
  };
  const compiled::Rules& rules = make_move(m, &from, 0, from.trail, {.choose = by_keys});
  auto made = std::make_shared<CompiledPosition>();
  made->trail = from.trail;
  made->trail.insert(made->trail.end(), m.drawn.begin(), m.drawn.end());
  taken.insert(taken.end(), m.drawn.begin(), m.drawn.end());
  describe(m, rules, *made);
  return m.failed() ? nullptr : made;
}

Keys CompiledHost::things() {
  Runner& m = Runner::begin(program_);
  Keys keys;
  find_keys(m, items_of(m, program_.root("things")), keys);
  return keys;
}

std::atomic<CompiledHost::KnownMove*>& CompiledHost::slot_of(uint64_t key) {
  for (size_t i = key;; ++i) {
    std::atomic<KnownMove*>& slot = known_moves_[i % kKnownMoveSlots];
    const KnownMove* known = slot.load(std::memory_order_acquire);
    if (known == nullptr || known->key == key) return slot;
  }
}

void CompiledHost::find_logits(Runner& m, CompiledPosition& position) {
  const size_t each = std::max(terms_, 1);
  std::vector<std::pair<size_t, uint64_t>> missing;  // the place and key of each
  std::vector<Value> unknown;
  position.terms.resize(each * position.options.size());
  for (size_t place = 0; const Value move : position.options) {
    const uint64_t key = fingerprint(m, move) + position.mover;
    const KnownMove* known = slot_of(key).load(std::memory_order_acquire);
    if (known != nullptr && known->key == key) {
      std::ranges::copy(known->logits, &position.terms[place * each]);
    } else {
      missing.emplace_back(place, key);
      unknown.push_back(move);
    }
    ++place;
  }
  if (!missing.empty() && !m.failed()) {
    const std::vector<Logit> found = logits_of(m, position.mover, unknown);
    if (found.size() != each * missing.size()) return void(m.fail("a move has no logit"));
    for (const Logit* own = found.data(); const auto& [place, key] : missing) {
      std::copy_n(own, each, &position.terms[place * each]);
      auto known = std::make_unique<KnownMove>(KnownMove{key, {own, own + each}});
      KnownMove* none = nullptr;
      if (known_count_ < kKnownMoveSlots * 3 / 4 &&
          slot_of(key).compare_exchange_strong(none, known.get())) {
        ++known_count_;
        known.release();  // NOLINT(bugprone-unused-return-value): its slot has it
      }
      own += each;
    }
  }
  if (terms_ > 0) return;
  std::ranges::copy(position.terms, position.actions.begin());
  position.terms.clear();
}

std::vector<Logit> CompiledHost::logits_of(Runner& m, Player mover, std::span<const Value> moves) {
  const Value listed = make_list(m, moves.data(), static_cast<int>(moves.size()));
  std::vector<Logit> logits;
  read_value(m, call(m, program_.root("logits"), compiled::small(mover), listed), logits);
  return logits;
}

std::shared_ptr<HostedPosition> CompiledHost::rescue(const CompiledPosition*, int,
                                                     const Fault& fault) {
  throw_fault(fault);
}

std::shared_ptr<HostedPosition> CompiledHost::start() {
  Fault fault;
  if (auto made = try_step(nullptr, 0, fault)) return made;
  return rescue(nullptr, 0, fault);
}

std::shared_ptr<HostedPosition> CompiledHost::step(const HostedPosition& position, Action action) {
  const int place = static_cast<int>(position.index_of(action));
  Fault fault;
  if (auto made = try_step(&compiled_position(position), place, fault)) return made;
  return rescue(&compiled_position(position), place, fault);
}

bool CompiledHost::may_end_with(const HostedPosition& position, Action action) {
  if (position.mover < 0) return true;
  Runner& m = Runner::begin(program_);
  const int place = static_cast<int>(position.index_of(action));
  const compiled::Rules& rules = make_move(m, &compiled_position(position), place, {}, {});
  if (m.awaited.outcomes != nullptr) return false;
  return !call(m, result_, Value::to(&rules)).is(compiled::kNone) || m.failed();
}

bool CompiledHost::try_planes(const HostedPosition& of, Player viewer, std::span<float> values,
                              Fault& fault) {
  Runner& m = Runner::begin(program_);
  const Value rules = Value::to(&begin(m, of.store));
  std::vector<float> numbers;
  flatten(m, call(m, program_.root("planes"), rules, compiled::small(viewer)), numbers);
  if (numbers.size() != values.size()) m.fail("the planes have changed in size");
  if (m.failed()) fault = fault_of(m);
  if (!m.failed()) std::ranges::copy(numbers, values.begin());
  return !m.failed();
}

void CompiledHost::planes(const HostedPosition& position, Player viewer, std::span<float> values) {
  if (Fault fault; !try_planes(position, viewer, values, fault)) throw_fault(fault);
}

std::string CompiledHost::name(const HostedPosition& position, size_t index) {
  // Those of the last position asked for, as they are worked out together.
  thread_local std::shared_ptr<const CompiledPosition> named;
  thread_local std::vector<std::string> names;
  if (const CompiledPosition& own = compiled_position(position); named.get() != &own) {
    Runner& m = Runner::begin(program_);
    const Value options = make_list(m, own.options.data(), static_cast<int>(own.options.size()));
    names = result_of<std::vector<std::string>>(
        m, call(m, program_.root("names"), Value::to(&begin(m, own.store)),
                compiled::small(own.mover), options, compiled::boolean(own.is_mid_move)));
    named = own.shared_from_this();
  }
  return names.at(index);
}

Board CompiledHost::board(const HostedPosition& position, Player viewer) {
  Runner& m = Runner::begin(program_);
  const Value rules = Value::to(&begin(m, position.store));
  const Value seat = viewer >= 0 ? compiled::small(viewer) : compiled::kNone;
  return board_from(result_of<DrawnBoard>(m, call(m, program_.root("picture"), rules, seat)));
}

std::vector<double> CompiledHost::playout(const HostedPosition& position, uint64_t seed,
                                          int plies) {
  const CompiledPosition& from = compiled_position(position);
  Rng rng(seed);
  Runner& m = Runner::begin(program_);
  const int32_t* reached = from.is_mid_move
                               ? make_move(m, &from, 0, from.trail, {.rng = &rng}).store
                               : from.store.data();
  std::vector<int32_t> store(reached, reached + m.store_size);
  Trail taken = m.drawn;
  while (!m.failed()) {
    Runner::begin(program_);
    const compiled::Rules& rules = begin(m, store);
    const auto [mover, options, numbers] = look_at(m, rules);
    if (m.failed()) break;
    if (mover == kNobody) return result_of<std::vector<double>>(m, Value::to(numbers));
    if (std::ssize(taken) >= plies) return {};
    const auto share = [own = numbers](int i) {
      return compiled::float_in(own->items[i]).value_or(0);
    };
    taken.push_back(mover == kChance ? rng.weighted(options->size, share)
                                     : rng.below(options->size));
    m.script = {.rng = &rng};
    call(m, play_, Value::to(&rules), options->items[taken.back()]);
    taken.insert(taken.end(), m.drawn.begin(), m.drawn.end());
    store.assign(rules.store, rules.store + m.store_size);
  }
  // The same moves again, one by one, so that the step that fails is rescued.
  const Fault fault = fault_of(m);
  std::shared_ptr<const HostedPosition> again = from.shared_from_this();
  for (const int place : taken) {
    again = step(*again, again->actions.at(place));
    --plies;
    if (!dynamic_cast<const CompiledPosition*>(again.get())) return playout(*again, seed, plies);
  }
  throw_fault(fault);
}

}  // namespace polygames::bindings
