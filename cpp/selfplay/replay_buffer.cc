#include "cpp/selfplay/replay_buffer.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {
namespace {

constexpr size_t kRecentBatches = 16;  // from which games are drawn again, on policy
// A draw looks at up to so many positions for one that is new. To insist would fill each batch with
// the last few games.
constexpr int kTriesForNew = 24;

// Runs back from the result. Values are by seat, so nothing here depends on who moves.
std::vector<float> find_value_targets(const RecordShape& shape, const GameRecord& record,
                                      float lambda) {
  std::vector<Value> backwards;
  Value later = record.last_value(shape.players);
  for (size_t step = record.steps.size(); step-- > 0;) {
    const float share = step < record.bounds.size() ? 0 : lambda;
    Value target;
    target.add(later, share);
    target.add(stored_value(shape.players, record.values, step), 1 - share);
    backwards.push_back(later = target);
  }
  std::vector<float> targets;
  targets.reserve(record.values.size());
  std::for_each(backwards.rbegin(), backwards.rend(),
                [&](const Value& target) { append_value(shape, target, targets); });
  return targets;
}

}  // namespace

std::shared_ptr<const StoredGame> StoredGame::of(const RecordShape& shape, GameRecord record,
                                                 float value_lambda) {
  std::vector<float> targets = find_value_targets(shape, record, value_lambda);
  return std::make_shared<const StoredGame>(StoredGame{std::move(record), std::move(targets)});
}

size_t StoredGame::bytes() const {
  constexpr size_t kBookkeeping = 64;  // the shared pointer's block, and the buffer's slot
  return sizeof(StoredGame) + kBookkeeping + record.heap_bytes() + heap_bytes_of(value_targets) +
         record.steps.size() * sizeof(uint32_t);
}

ReplayBuffer::ReplayBuffer(RecordShape shape, size_t symmetries, ReplayParams params, uint64_t seed,
                           uint64_t added_before)
    : shape_(shape),
      symmetries_(static_cast<int>(symmetries)),
      params_(params),
      rng_(seed),
      added_(added_before) {}

void ReplayBuffer::add(GameRecord record) {
  const auto game = StoredGame::of(shape_, std::move(record), params_.value_lambda);
  const size_t positions = game->record.steps.size();

  const std::scoped_lock lock(mutex_);
  game_of_position_.insert(game_of_position_.end(), positions,
                           oldest_serial_ + static_cast<uint32_t>(games_.size()));
  is_drawn_.insert(is_drawn_.end(), positions, false);
  games_.push_back({game, added_});
  added_ += positions;
  bytes_ += game->bytes();
  most_moves_ = std::max(most_moves_, game->record.most_moves(shape_));
  while (games_.size() > 1 && game_of_position_.size() > window()) {
    const StoredGame& oldest = *games_.front().game;
    const ptrdiff_t steps = std::ssize(oldest.record.steps);
    game_of_position_.erase(game_of_position_.begin(), game_of_position_.begin() + steps);
    is_drawn_.erase(is_drawn_.begin(), is_drawn_.begin() + steps);
    bytes_ -= oldest.bytes();
    games_.pop_front();
    ++oldest_serial_;
  }
}

size_t ReplayBuffer::window() const {
  const auto grown = static_cast<size_t>(params_.window_share * static_cast<double>(added_));
  return std::min(std::max(grown, params_.least_window), params_.capacity);
}

std::vector<Draw> ReplayBuffer::draw(size_t count) {
  std::vector<Draw> draws = params_.is_on_policy ? choose_games(count) : choose(count, true);
  if (draws.size() < count) throw std::invalid_argument("the replay buffer is empty");
  return draws;
}

std::vector<Draw> ReplayBuffer::peek(size_t count) { return choose(count, false); }

std::vector<Draw> ReplayBuffer::choose(size_t count, bool training) {
  std::vector<Draw> draws;
  draws.reserve(count);
  const std::scoped_lock lock(mutex_);
  while (draws.size() < count && !games_.empty()) {
    size_t position = rng_.next() % is_drawn_.size();
    for (int tries = 1; training && is_drawn_[position] && tries < kTriesForNew; ++tries) {
      position = rng_.next() % is_drawn_.size();
    }
    is_drawn_[position] |= training;
    const Slot& slot = games_[game_of_position_[position] - oldest_serial_];
    const uint64_t step = games_.front().first_position + position - slot.first_position;
    draws.push_back(
        {slot.game, static_cast<uint32_t>(step), static_cast<uint32_t>(rng_.below(symmetries_))});
  }
  return draws;
}

std::vector<Draw> ReplayBuffer::choose_games(size_t count) {
  std::vector<Draw> draws;
  draws.reserve(count);
  const std::scoped_lock lock(mutex_);
  while (draws.size() < count && !games_.empty()) {
    const uint64_t oldest = games_.front().first_position;
    const bool is_new = next_position_ < added_;
    const size_t held = game_of_position_.size();
    const uint64_t position = is_new
                                  ? std::max(next_position_, oldest) - oldest
                                  : held - 1 - rng_.next() % std::min(held, kRecentBatches * count);
    const Slot& slot = games_[game_of_position_[position] - oldest_serial_];
    is_drawn_[position] = true;
    uint64_t step = is_new ? oldest + position - slot.first_position : 0;
    for (; step < slot.game->record.steps.size() && draws.size() < count; ++step) {
      draws.push_back({slot.game, static_cast<uint32_t>(step), 0});
    }
    if (is_new) next_position_ = slot.first_position + step;
  }
  return draws;
}

std::vector<Draw> ReplayBuffer::fresh(size_t count) const {
  std::vector<Draw> draws;
  const std::scoped_lock lock(mutex_);
  // Older games have nearly all been drawn from, so look at no more games than positions wanted.
  for (size_t age = 0; age < std::min(count, games_.size()) && draws.size() < count; ++age) {
    const Slot& slot = games_[games_.size() - 1 - age];
    const auto first = is_drawn_.end() - static_cast<ptrdiff_t>(added_ - slot.first_position);
    const auto last = first + std::ssize(slot.game->record.steps);
    if (std::find(first, last, true) != last) continue;
    for (uint32_t step = 0; step < slot.game->record.steps.size() && draws.size() < count; ++step) {
      draws.push_back({slot.game, step, 0});
    }
  }
  return draws;
}

StoredGames ReplayBuffer::snapshot() const {
  StoredGames games;
  const std::scoped_lock lock(mutex_);
  games.reserve(games_.size());
  for (const Slot& slot : games_) games.push_back(slot.game);
  return games;
}

size_t ReplayBuffer::size() const {
  const std::scoped_lock lock(mutex_);
  return game_of_position_.size();
}

uint64_t ReplayBuffer::added() const {
  const std::scoped_lock lock(mutex_);
  return added_;
}

size_t ReplayBuffer::most_moves() const {
  const std::scoped_lock lock(mutex_);
  return most_moves_;
}

size_t ReplayBuffer::bytes() const {
  const std::scoped_lock lock(mutex_);
  return bytes_;
}

}  // namespace polygames
