#include "cpp/hidden/world.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace polygames {
namespace {

constexpr uint64_t kPliesAtOnce = 500;
constexpr int kMostRepairs = 1500;  // of one turn, before the world is begun afresh
constexpr int kWorseOneIn = 8;      // of the changes that fit the last turn less, one is kept
constexpr int kUnshownTries = 24;
constexpr Key kAnyKey = ~Key{0};

}  // namespace

WorldFitter::WorldFitter(const SeatView& view, uint64_t seed)
    : view_(view), rng_(seed), seen_(view.game.info().view) {}

bool WorldFitter::advance(World& world) {
  for (const uint64_t until = effort_ + kPliesAtOnce; effort_ < until;) {
    if (!draft_.empty()) {
      repair(draft_);
    } else if (world.size() == view_.sightings.size()) {
      return true;
    } else {
      draft_ = std::exchange(world, {});
      draft_.emplace_back();
      misfit_ = try_last_turn(draft_, {});
      tries_ = 0;
      has_improved_ = true;
    }
    if (misfit_.size == 0) settle(world);
    if (tries_ > kMostRepairs) draft_.clear();
  }
  return draft_.empty() && world.size() == view_.sightings.size();
}

void WorldFitter::settle(World& world) {
  world = std::exchange(draft_, {});
  if (examples_.size() >= world.size()) return;
  examples_.push_back(world.back().keys);
  const Keys& things = view_.game.info().things;
  if (things.empty() && world.size() > 1) shown_.insert(world.back().keys.front());
  view_.sightings[world.size() - 1].planes.for_each_value([&](int plane, int /*cell*/, float) {
    if (plane < std::ssize(things)) shown_.insert(things[plane]);
  });
}

void WorldFitter::repair(World& world) {
  ++tries_;
  ++effort_;
  const size_t last = world.size() - 1;
  sites_.clear();
  for (size_t turn = 0; turn <= last; ++turn) {
    // The last turn's moves are all tried anyway.
    const bool skips_move =
        turn > 0 && (turn == last || view_.sightings[turn - 1].mover == view_.seat);
    for (size_t i = skips_move ? 1 : 0; i < world[turn].keys.size(); ++i)
      sites_.push_back({turn, i});
  }
  if (sites_.empty()) return;

  World trial = world;
  Exchange exchange;
  const size_t first = mutate(trial, exchange);
  const bool is_copied = exchange.a == kAnyKey;
  has_improved_ = false;
  for (size_t turn = first; turn < last; ++turn) {
    if (!play(trial, turn, exchange)) return;
  }
  Misfit misfit = try_last_turn(trial, exchange);
  has_improved_ = misfit.size < misfit_.size;
  // What is copied to no gain would only make the worlds alike.
  if (has_improved_ ||
      (!is_copied && (misfit.size == misfit_.size || rng_.below(kWorseOneIn) == 0))) {
    world = std::move(trial);
    misfit_ = std::move(misfit);
  }
}

// Returns the first turn that it has changed.
size_t WorldFitter::mutate(World& trial, Exchange& exchange) {
  const auto key_at = [&](Site site) -> Key& { return trial[site.turn].keys[site.index]; };
  const auto aimed = [&](const Keys& keys) {
    return !keys.empty() && (has_improved_ || rng_.below(2) == 0) ? rng_.pick(keys) : kAnyKey;
  };
  const Key extra = aimed(misfit_.extra);
  const Key missing = aimed(misfit_.missing);
  const Site site = site_of(extra, trial).value_or(random_site(trial));
  const bool has_example = site.turn < examples_.size() && site.index < examples_[site.turn].size();

  std::optional<Site> other = site_of(missing, trial);
  exchange = {key_at(site), missing};
  if (missing == kAnyKey) {
    const int kind = rng_.below(4);
    if (kind >= 2) exchange.b = key_at(*(other = random_site(trial)));
    if (kind == 1 && has_example) exchange = {kAnyKey, examples_[site.turn][site.index]};
  }
  key_at(site) = exchange.b;
  // Where there are several alike, the one that is wanted may come from the stock.
  if (!other || (!has_improved_ && rng_.below(4) == 0)) return site.turn;
  key_at(*other) = exchange.a;
  return std::min(site.turn, other->turn);
}

// As often a recent one as any, since most that are old have been used up.
WorldFitter::Site WorldFitter::random_site(const World& world) {
  const int count = static_cast<int>(sites_.size());
  const bool is_recent = rng_.below(2) == 0;
  for (int tries = rng_.below(4) == 0 ? 0 : kUnshownTries;; --tries) {
    const int age =
        is_recent ? static_cast<int>(std::pow(count + 1, rng_.uniform())) - 1 : rng_.below(count);
    const Site site = sites_[count - 1 - std::min(age, count - 1)];
    if (tries == 0 || !shown_.contains(world[site.turn].keys[site.index])) return site;
  }
}

// Where chance gave it, if it did, and most likely the latest such place.
std::optional<WorldFitter::Site> WorldFitter::site_of(Key key, const World& world) {
  std::optional<Site> by_chance;
  std::optional<Site> by_move;
  for (const Site site : sites_) {
    if (world[site.turn].keys[site.index] != key) continue;
    std::optional<Site>& found = site.turn > 0 && site.index == 0 ? by_move : by_chance;
    if (!found || rng_.below(2) == 0) found = site;
  }
  return by_chance ? by_chance : by_move;
}

// It leaves there the move that fits best.
WorldFitter::Misfit WorldFitter::try_last_turn(World& world, Exchange exchange) {
  const size_t last = world.size() - 1;
  const State& state = before(world, last);
  Actions moves{0};
  const bool is_open = last > 0 && state.player() != view_.seat;
  if (is_open) state.legal_actions(moves);

  const Keys wanted = world[last].keys;
  Turn best;
  Misfit least{std::numeric_limits<int>::max()};
  for (int left = static_cast<int>(moves.size()); left > 0 && least.size > 0; --left) {
    std::swap(moves[rng_.below(left)], moves[left - 1]);
    Keys& keys = world[last].keys = wanted;
    if (is_open) {
      keys.resize(std::max<size_t>(keys.size(), 1));
      keys.front() = state.key(moves[left - 1]);
    }
    Misfit misfit = play(world, last, exchange) ? Misfit{} : compare(last);
    if (misfit.size >= least.size) continue;
    least = std::move(misfit);
    best = world[last];
  }
  world[last] = std::move(best);
  // With no names for what is seen, another world's move is the best guess at what is missing.
  if (is_open && view_.game.info().things.empty()) {
    least.extra.push_back(world[last].keys.front());
    if (last < examples_.size()) least.missing.push_back(examples_[last].front());
  }
  return least;
}

// Plays a turn again, by its keys as far as they can be had, and says whether it fits.
bool WorldFitter::play(World& world, size_t turn, Exchange exchange) {
  Turn& own = world[turn];
  Keys wanted = std::exchange(own.keys, {});
  own.actions.clear();
  own.log_odds = 0;
  const auto choose = [&](std::span<const Key> keys) {
    const size_t index = own.keys.size();
    const int place = place_of(index < wanted.size() ? wanted[index] : kAnyKey, keys, exchange);
    own.keys.push_back(keys[place]);
    return place;
  };

  std::unique_ptr<State> state = before(world, turn).clone();
  if (turn > 0) {
    thread_local Actions moves;
    thread_local Keys keys;
    state->legal_actions(moves);
    keys.clear();
    for (const Action move : moves) keys.push_back(state->key(move));
    if (state->player() == view_.seat) {
      wanted.resize(std::max<size_t>(wanted.size(), 1));
      wanted.front() = view_.own_moves[turn - 1];
    }
    state->apply(own.actions.emplace_back(moves[choose(keys)]));
  }
  state->apply_chance(
      [&](std::span<const Key> keys, std::span<const double> odds) {
        const int place = choose(keys);
        own.log_odds += std::log(odds[place]);
        return place;
      },
      own.actions);
  effort_ += own.actions.size() + 1;
  seen_.take(*state, view_.seat);
  own.after = std::move(state);
  return seen_ == view_.sightings[turn];
}

int WorldFitter::place_of(Key wanted, std::span<const Key> keys, Exchange exchange) {
  auto found = std::ranges::find(keys, wanted);
  if (found == keys.end() && wanted != kAnyKey && (wanted == exchange.a || wanted == exchange.b)) {
    found = std::ranges::find(keys, wanted == exchange.a ? exchange.b : exchange.a);
  }
  return found != keys.end() ? static_cast<int>(found - keys.begin())
                             : rng_.below(static_cast<int>(keys.size()));
}

WorldFitter::Misfit WorldFitter::compare(size_t turn) const {
  const Sighting& truth = view_.sightings[turn];
  const PlaneShape& shape = truth.planes.shape();
  const Keys& things = view_.game.info().things;
  thread_local std::vector<float> gaps;  // all zero between calls
  gaps.resize(static_cast<size_t>(shape.channels()) * shape.cells());
  const auto gap = [&](int plane, int cell) -> float& {
    return gaps[plane * shape.cells() + cell];
  };
  truth.planes.for_each_value([&](int plane, int cell, float value) { gap(plane, cell) += value; });
  seen_.planes.for_each_value([&](int plane, int cell, float value) { gap(plane, cell) -= value; });

  Misfit misfit{1 + (truth.mover != seen_.mover ? 1 : 0)};
  const auto count = [&](int plane, int cell, float /*value*/) {
    const float own = std::exchange(gap(plane, cell), 0);
    if (own == 0) return;
    ++misfit.size;
    if (plane < std::ssize(things) && things[plane] != 0) {
      (own > 0 ? misfit.missing : misfit.extra).push_back(things[plane]);
    }
  };
  truth.planes.for_each_value(count);
  seen_.planes.for_each_value(count);
  return misfit;
}

const State& WorldFitter::before(const World& world, size_t turn) const {
  return turn == 0 ? view_.game.start() : *world[turn - 1].after;
}

}  // namespace polygames
