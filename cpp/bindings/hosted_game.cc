#include "cpp/bindings/hosted_game.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include "games/core/errors.h"
#include "games/core/hash.h"
#include "games/core/text.h"
#include "games/core/view_encoders.h"

namespace polygames::bindings {
namespace {

using SharedPosition = std::shared_ptr<const HostedPosition>;

Returns returns_from(const std::vector<double>& numbers) {
  Returns returns{};
  std::copy_n(numbers.begin(), std::min(numbers.size(), returns.size()), returns.begin());
  return returns;
}

// Counts and scores may be far larger than a network's inputs should be.
float squashed(float value) {
  if (std::abs(value) <= 1) return value;
  if (!std::isfinite(value)) throw UserError("the game's planes hold a number that is not finite");
  return std::copysign(1 + std::log(std::abs(value)), value);
}

// Positions by their paths. It starts small, as the host then frees them while they are still in
// the processor's cache, and grows if it is often asked for one that it has let go.
class RecentPositions {
 public:
  SharedPosition find(uint64_t path) {
    SharedPosition known;
    unless_busy([&] {
      const SharedPosition& held = slots_[path & (slots_.size() - 1)];
      if (held && held->path == path) known = held;
    });
    return known;
  }

  void add(SharedPosition position) {
    // Whatever it replaces is freed after the flag is cleared, as that may call the host.
    unless_busy([&] {
      uint32_t& seen = seen_[position->path % seen_.size()];
      const auto mark = static_cast<uint32_t>(position->path >> 32);
      lost_ += std::exchange(seen, mark) == mark ? 1 : 0;
      if (++added_ == kPeriod) review();
      slots_[position->path & (slots_.size() - 1)].swap(position);
    });
  }

 private:
  static constexpr size_t kLeastSlots = 16;
  static constexpr size_t kMostSlots = 1024;
  static constexpr int kPeriod = 128;
  static constexpr int kMostLost = kPeriod / 20;

  void review() {
    if (lost_ > kMostLost && slots_.size() < kMostSlots) {
      std::vector<SharedPosition> larger(2 * slots_.size());
      for (SharedPosition& own : slots_) {
        if (own) larger[own->path & (larger.size() - 1)].swap(own);
      }
      slots_.swap(larger);
    }
    added_ = lost_ = 0;
  }

  // It never waits: in a forked process, the thread that set the flag may be gone.
  template <class Use>
  void unless_busy(Use use) {
    if (busy_.test_and_set(std::memory_order_acquire)) return;
    use();
    busy_.clear(std::memory_order_release);
  }

  std::atomic_flag busy_;
  std::vector<SharedPosition> slots_{kLeastSlots};
  std::vector<uint32_t> seen_ = std::vector<uint32_t>(kMostSlots);  // marks of paths added lately
  int added_ = 0;
  int lost_ = 0;
};

uint64_t path_after(uint64_t path, Action action) { return mix(combine(path, action + 1)); }

size_t thread_number() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t own = threads++;
  return own;
}

void follow(std::span<const PlaneRule> rules, std::span<const int32_t> store, Planes& planes) {
  for (const PlaneRule& rule : rules) {
    const int code = store[rule.slot];
    if (code < rule.low || code > rule.high) continue;
    if (rule.cell >= 0) {
      planes.set(rule.plane, rule.cell);
    } else {
      const float added = rule.base + rule.scale * static_cast<float>(code);
      planes.set_number(rule.plane, planes.numbers()[rule.plane] + added);
    }
  }
}

// What all states of one game share.
class HostedRules {
 public:
  HostedRules(std::shared_ptr<Host> host, const PlaneShape& shape, PlaneRules plane_rules,
              int seats_with_memory)
      : host(std::move(host)),
        shape(shape),
        plane_rules(std::move(plane_rules)),
        seats_with_memory(seats_with_memory) {}

  SharedPosition after(const HostedPosition& position, Action action) {
    const uint64_t path = path_after(position.path, action);
    RecentPositions& recent = recent_[(by_thread_ ? thread_number() : path >> 24) % recent_.size()];
    if (SharedPosition known = recent.find(path)) return known;
    const std::shared_ptr<HostedPosition> next = host->step(position, action);
    next->path = path;
    recent.add(next);
    return next;
  }

  const std::shared_ptr<Host> host;
  const PlaneShape shape;
  const PlaneRules plane_rules;
  const int seats_with_memory;

 private:
  std::array<RecentPositions, 16> recent_;  // so that threads seldom find one busy
  const bool by_thread_ = host->is_quick();
};

class HostedState final : public CopyableState<HostedState> {
 public:
  explicit HostedState(std::shared_ptr<HostedRules> rules)
      : rules_(std::move(rules)), position_(rules_->host->start()) {}

  Player mover() const override { return position_->mover; }
  void add_actions(Actions& actions) const override {
    actions.insert(actions.end(), position_->actions.begin(), position_->actions.end());
  }
  void play(Action action) override { position_ = rules_->after(*position_, action); }
  Returns result() const override { return returns_from(position_->numbers); }

  double probability(Action outcome, const Actions&) const override {
    return position_->numbers.at(position_->index_of(outcome));
  }
  Action draw_outcome(Rng& rng, Actions&) const override {
    const int count = static_cast<int>(position_->numbers.size());
    return position_->actions[rng.weighted(count, [&](int i) { return position_->numbers[i]; })];
  }

  bool may_end_with(Action action) const override {
    return rules_->host->may_end_with(*position_, action);
  }

  int foresee(Rng& rng) const override {
    return position_->is_mid_move ? rules_->host->foresee(*position_, rng.next()) : -1;
  }

  uint64_t hash() const override {
    const Actions& actions = position_->actions;
    const std::span store(position_->store);
    if (position_->is_mid_move) return position_->path;
    if (!store.empty()) return hash_bytes(0, store.data(), store.size_bytes());
    uint64_t hash = hash_bytes(hash_of(mover()), actions.data(), actions.size() * sizeof(Action));
    for (Player viewer = 0; viewer < std::max(rules_->shape.number_planes, 1); ++viewer) {
      if (mover() >= 0 && viewer != mover()) continue;
      Planes planes(rules_->shape);
      look(viewer, planes);
      hash = hash_bytes(hash, planes.fields().data(), planes.fields().size_bytes());
    }
    return hash;
  }

  std::string action_name(Action action) const override {
    return rules_->host->name(*position_, position_->index_of(action));
  }

  // Stored games may tell names that differ only in case apart by their actions, as in bxc4:1234.
  Action parse_action(std::string_view name) const override {
    for (const Action action : position_->actions) {
      const std::string suffix = ':' + std::to_string(action);
      if (name.ends_with(suffix) && name == action_name(action) + suffix) return action;
    }
    try {
      return State::parse_action(name);
    } catch (const UserError&) {
      const std::vector<std::string> stored = rules_->host->stored_names(*position_);
      const auto found = std::ranges::find(stored, lower(name), lower);
      if (found == stored.end()) throw;
      return position_->actions[found - stored.begin()];
    }
  }

  Board board() const override { return board_seen_by(kNobody); }
  Board board_seen_by(Player viewer) const override {
    return rules_->host->board(*position_, viewer);
  }

  Key key(Action action) const override {
    return position_->keys.empty() ? action : position_->keys[position_->index_of(action)];
  }

  void show_to(Memory& memory) const override {
    if (rules_->seats_with_memory == 0 || mover() == kChance) return;
    memory.add(*this, rules_->seats_with_memory, rules_->shape);
  }

  void play_outcomes(const ChooseOutcome& choose, Actions& taken) override {
    const auto before = std::ssize(taken);
    const auto next =
        position_->is_mid_move ? rules_->host->finish_move(*position_, choose, taken) : nullptr;
    if (std::ssize(taken) == before) return State::play_outcomes(choose, taken);
    if (next && std::ssize(taken) - before <= plies_left()) {
      next->path =
          std::accumulate(taken.begin() + before, taken.end(), position_->path, path_after);
      position_ = next;
      return;
    }
    // It has failed, or passed the ply limit, and single steps will tell where.
    taken.resize(std::min(std::ssize(taken), before + plies_left()));
    for (const Action outcome : std::span(taken).subspan(before)) play(outcome);
  }

  Returns playout(Rng& rng, Actions&) override {
    return returns_from(rules_->host->playout(*position_, rng.next(), plies_left()));
  }

  void look(Player viewer, Planes& planes) const override {
    const auto& [by_viewer, legal_planes, secrets, secret_shape] = rules_->plane_rules;
    if (by_viewer.empty()) return ask_for_planes(viewer, planes);
    const int cells = planes.shape().cells();
    for (const Logit term : position_->terms) {
      const int plane = term / cells < std::ssize(legal_planes) ? legal_planes[term / cells] : -1;
      if (plane >= 0 && viewer == mover()) planes.set(plane, term % cells);
    }
    follow(by_viewer[viewer], position_->store, planes);
  }

  void peek(Player viewer, Planes& planes) const {
    follow(rules_->plane_rules.secrets[viewer], position_->store, planes);
  }

  void find_logits(const Actions& actions, int terms, std::vector<Logit>& logits) const {
    logits.clear();
    for (const Action action : actions) {
      if (terms == 0) logits.push_back(static_cast<Logit>(action));
      for (int i = 0; i < terms; ++i) logits.push_back(position_->terms[action * terms + i]);
    }
  }

 private:
  void ask_for_planes(Player viewer, Planes& planes) const {
    const PlaneShape& shape = planes.shape();
    thread_local std::vector<float> values;
    values.resize(static_cast<size_t>(shape.cells()) * shape.field_planes);
    rules_->host->planes(*position_, viewer, values);
    const float* value = values.data();
    for (int plane = 0; plane < shape.field_planes; ++plane) {
      for (int cell = 0; cell < shape.cells(); ++cell) {
        planes.set_field(plane, cell, squashed(*value++));
      }
    }
    // The rules' own planes may not say whose view they are.
    if (shape.number_planes > 0) planes.set_number(viewer, 1);
  }

  std::shared_ptr<HostedRules> rules_;
  SharedPosition position_;
};

class HostedEncoder final : public Encoder {
 public:
  using Encoder::Encoder;

  void find_logits(const State& state, const Actions& actions,
                   std::vector<Logit>& logits) const override {
    static_cast<const HostedState&>(state).find_logits(actions, info().move_terms, logits);
  }

 private:
  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    static_cast<const HostedState&>(position.before(plies_ago)).look(viewer, planes);
  }
};

// The fields that the viewer cannot see.
class HiddenFieldsEncoder final : public Encoder {
 public:
  explicit HiddenFieldsEncoder(const PlaneShape& shape) : Encoder({.planes = shape}) {}

  void find_logits(const State&, const Actions&, std::vector<Logit>&) const override {}

 private:
  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    static_cast<const HostedState&>(position.before(plies_ago)).peek(viewer, planes);
  }
};

}  // namespace

EncoderInfo hosted_encoder(const HostedLayout& layout, int version, int players) {
  const auto& [shape, policy_planes, extra_logits] = layout;
  return {.version = version,
          .planes = {.width = shape[2],
                     .height = shape[1],
                     .number_planes = players > 1 ? players : 0,
                     .field_planes = shape[0]},
          .policy_planes = policy_planes,
          .extra_logits = extra_logits};
}

std::shared_ptr<Game> make_hosted_game(GameInfo info, std::shared_ptr<Host> host,
                                       const std::vector<EncoderInfo>& encoders,
                                       PlaneRules plane_rules, bool needs_memory) {
  std::vector<std::shared_ptr<const Encoder>> made;
  made.reserve(encoders.size() + 1);
  for (const EncoderInfo& encoder : encoders) {
    made.push_back(std::make_shared<HostedEncoder>(encoder));
  }
  std::shared_ptr<const Encoder> secrets;
  if (info.hides_information) {
    info.view = encoders.front().planes;
    info.things = host->things();
    secrets = plane_rules.secrets.empty()
                  ? others_views(made.front(), info.players)
                  : std::make_shared<HiddenFieldsEncoder>(plane_rules.secret_shape);
    if (needs_memory) made.insert(made.begin(), with_memory(made.front()));
  }
  const HostedState start(std::make_shared<HostedRules>(
      std::move(host), encoders.front().planes, std::move(plane_rules),
      info.hides_information && needs_memory ? info.players : 0));
  const auto game = std::make_shared<Game>(std::move(info), start.clone(), std::move(made));
  game->set_secrets(std::move(secrets));
  return game;
}

}  // namespace polygames::bindings
