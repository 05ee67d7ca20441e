#include "cpp/bindings/hosted_game.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "games/core/errors.h"
#include "games/core/hash.h"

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

// What all states of one game share.
class HostedRules {
 public:
  HostedRules(std::shared_ptr<Host> host, const PlaneShape& shape)
      : host(std::move(host)), shape(shape) {}

  SharedPosition after(const HostedPosition& position, Action action) {
    const uint64_t path = mix(combine(position.path, action + 1));
    SharedPosition& slot = recent_[path % recent_.size()];
    SharedPosition known;  // freed after the flag is cleared, as that may call the host
    unless_busy([&] { known = slot; });
    if (known && known->path == path) return known;
    const std::shared_ptr<HostedPosition> next = host->step(position, action);
    next->path = path;
    known = next;
    unless_busy([&] { slot.swap(known); });
    return next;
  }

  const std::shared_ptr<Host> host;
  const PlaneShape shape;

 private:
  static constexpr size_t kRecentPositions = 4096;

  // It never waits: in a forked process, the thread that set the flag may be gone.
  template <class Use>
  void unless_busy(Use use) {
    if (busy_.test_and_set(std::memory_order_acquire)) return;
    use();
    busy_.clear(std::memory_order_release);
  }

  std::atomic_flag busy_;
  std::vector<SharedPosition> recent_{kRecentPositions};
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
    return position_->numbers.at(index_of(outcome));
  }
  Action draw_outcome(Rng& rng, Actions&) const override {
    const int count = static_cast<int>(position_->numbers.size());
    return position_->actions[rng.weighted(count, [&](int i) { return position_->numbers[i]; })];
  }

  uint64_t hash() const override {
    const Actions& actions = position_->actions;
    uint64_t hash = hash_bytes(hash_of(mover()), actions.data(), actions.size() * sizeof(Action));
    for (Player viewer = 0; viewer < std::max(rules_->shape.number_planes, 1); ++viewer) {
      if (mover() >= 0 && viewer != mover()) continue;
      Planes planes(rules_->shape);
      encode(viewer, planes);
      hash = hash_bytes(hash, planes.fields().data(), planes.fields().size_bytes());
    }
    return hash;
  }

  std::string action_name(Action action) const override {
    return rules_->host->name(*position_, index_of(action));
  }

  // Stored games may tell names that differ only in case apart by their actions, as in bxc4:1234.
  Action parse_action(std::string_view name) const override {
    for (const Action action : position_->actions) {
      const std::string suffix = ':' + std::to_string(action);
      if (name.ends_with(suffix) && name == action_name(action) + suffix) return action;
    }
    return State::parse_action(name);
  }

  Board board() const override { return rules_->host->board(*position_); }

  Returns playout(Rng& rng, Actions&) override {
    return returns_from(rules_->host->playout(*position_, rng.next(), plies_left()));
  }

  void encode(Player viewer, Planes& planes) const {
    const PlaneShape& shape = planes.shape();
    std::vector<float> values(static_cast<size_t>(shape.cells()) * shape.field_planes);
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
  static int logit(Action action) { return action; }

 private:
  size_t index_of(Action action) const {
    return std::ranges::find(position_->actions, action) - position_->actions.begin();
  }

  std::shared_ptr<HostedRules> rules_;
  SharedPosition position_;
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

std::shared_ptr<Game> make_hosted_game(const GameInfo& info, std::shared_ptr<Host> host,
                                       const std::vector<EncoderInfo>& encoders) {
  const HostedState start(std::make_shared<HostedRules>(std::move(host), encoders.front().planes));
  std::vector<std::shared_ptr<const Encoder>> made;
  made.reserve(encoders.size());
  for (const EncoderInfo& encoder : encoders) {
    made.push_back(std::make_shared<OwnEncoder<HostedState>>(encoder));
  }
  return std::make_shared<Game>(info, start.clone(), std::move(made));
}

}  // namespace polygames::bindings
