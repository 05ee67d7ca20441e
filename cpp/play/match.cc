#include "cpp/play/match.h"

#include <algorithm>
#include <list>
#include <stdexcept>

#include "games/core/hash.h"

namespace polygames {

// A game of the schedule, with a bot for each seat.
class Match::ActiveGame {
 public:
  ActiveGame(const Match& match, size_t index)
      : index_(index),
        chance_(match.schedule_[index].seed),
        loop_(match.schedule_[index].opening, take_seats(match), chance_) {}

  bool advance(Batcher& batcher) { return loop_.advance(batcher); }
  Finished finished() const { return {index_, loop_.outcome()}; }

 private:
  std::vector<Bot*> take_seats(const Match& match) {
    const ScheduledGame& game = match.schedule_[index_];
    std::vector<Bot*> seats;
    for (const size_t agent : game.seats) {
      // By agent too, or a player against itself would play the same game from both seats.
      const uint64_t seed = hash_of(chance_.next(), static_cast<int>(agent));
      bots_.push_back(match.agents_[agent]->new_bot(game.opening, seed));
      seats.push_back(bots_.back().get());
    }
    return seats;
  }

  size_t index_;
  Rng chance_;
  std::vector<std::unique_ptr<Bot>> bots_;
  GameLoop loop_;
};

Match::Match(std::vector<std::shared_ptr<const Agent>> agents, std::vector<ScheduledGame> schedule,
             int threads, int games_per_thread)
    : agents_(std::move(agents)), schedule_(std::move(schedule)), threads_([this] { stop(); }) {
  if (threads < 1 || games_per_thread < 1) throw std::invalid_argument("a match needs threads");
  const auto is_agent = [&](size_t index) { return index < agents_.size() && agents_[index]; };
  for (const ScheduledGame& game : schedule_) {
    if (std::ssize(game.seats) != game.opening.game().info().players ||
        !std::ranges::all_of(game.seats, is_agent)) {
      throw std::invalid_argument("a game needs a player for each seat");
    }
  }
  const size_t fair_share = (schedule_.size() + threads - 1) / threads;
  const size_t games_at_once = std::clamp<size_t>(fair_share, 1, games_per_thread);
  for (int i = 0; i < threads; ++i) threads_.start([this, games_at_once] { play(games_at_once); });
}

void Match::play(size_t games_at_once) {
  Batcher batcher([this] { return stopped_.load(); });
  std::list<ActiveGame> playing;
  for (bool more = true; !stopped_ && (more || !playing.empty());) {
    while (more && playing.size() < games_at_once) {
      const size_t index = next_game_++;
      more = index < schedule_.size();
      if (more) playing.emplace_back(*this, index);
    }
    playing.remove_if([&](ActiveGame& game) {
      if (game.advance(batcher)) return false;
      Finished finished = game.finished();
      const std::scoped_lock lock(mutex_);
      finished_.push_back(std::move(finished));
      changed_.notify_all();
      return true;
    });
    batcher.evaluate();
  }
}

void Match::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  changed_.notify_all();
}

std::optional<Match::Finished> Match::next(std::chrono::duration<double> timeout) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, timeout, [&] { return !finished_.empty() || stopped_; });
  threads_.rethrow_failure();
  if (finished_.empty()) return std::nullopt;
  Finished game = std::move(finished_.front());
  finished_.pop_front();
  return game;
}

}  // namespace polygames
