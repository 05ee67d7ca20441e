#include "cpp/selfplay/assembler.h"

#include <bit>
#include <cmath>
#include <stdexcept>

#include "cpp/selfplay/priority.h"

namespace polygames {
namespace {

// For calibrating the integer network at each update, and measuring its drift.
constexpr size_t kUpdateSamples = 64;

RecordShape shape_of(const Model& model) {
  if (model.encoder() == nullptr) throw std::invalid_argument("self-play needs a network");
  return RecordShape::of(*model.game(), *model.encoder());
}

// Of the games that begin first, those that the warm-up waits for. The last quarter may take far
// longer than the rest, as games of Go do.
int awaited_games(const AssemblerParams& params) {
  const int first =
      params.actors * std::min(params.self_play.leaves_per_actor, params.self_play.first_games);
  return first - first / 4;
}

}  // namespace

void SelfPlayStats::count_game(size_t length, const Returns& result) {
  ++games;
  plies += length;
  draws += result == Returns{} ? 1 : 0;
  for (int seat = 0; seat < kMaxPlayers; ++seat) {
    returns[seat] += result[seat];
    wins[seat] += result[seat] > 0 ? 1 : 0;
  }
}

ChannelAssembler::ChannelAssembler(std::shared_ptr<Model> model, const AssemblerParams& params)
    : model_(std::move(model)),
      params_(params),
      buffer_([&] {
        const RecordShape shape = shape_of(*model_);
        return ReplayBuffer(shape, model_->encoder()->info().symmetries.size(), params.replay,
                            params.seed, params.added_before);
      }()),
      targets_(make_targets(params.targets, *model_->game(), model_->encoder()->info())),
      throttle_(params.sample_ratio, params.slack),
      league_(params.league_share),
      resignation_(model_->game()->info().is_two_player_zero_sum()
                       ? params.self_play.false_resignations
                       : 0),
      first_games_left_(awaited_games(params)),
      threads_([this] {
        controls_.is_closing = true;
        throttle_.close();
      }) {
  if (params.actors < 0 || params.self_play.leaves_per_actor < 1 ||
      params.self_play.first_games < 1 || params.self_play.random_plies < 0 ||
      (params.lockstep && params.actors != 1)) {
    throw std::invalid_argument("each actor needs a game, and lockstep needs just one actor");
  }
  set_simulations(params.simulations);
  Rng seeds(~params.seed);
  for (int i = 0; i < params.actors; ++i) {
    actors_.push_back(std::make_unique<Actor>(
        *model_, league_, resignation_, params.self_play, controls_, seeds.next(),
        [this](GameRecord record, bool first) { receive(std::move(record), first); }));
  }
}

std::vector<GameRecord> ChannelAssembler::parse_games(std::string_view bytes) const {
  std::vector<GameRecord> games;
  for (ByteReader reader(bytes, "a game"); !reader.at_end();) {
    games.push_back(GameRecord::read(reader, shape_of(*model_)));
    reader.require(!params_.replay.is_on_policy || !games.back().choices.empty(),
                   "it was played by a search that saw hidden information");
  }
  return games;
}

void ChannelAssembler::restore(std::string_view bytes, size_t part, size_t parts) {
  if (part >= parts) throw std::invalid_argument("there is no such part");
  std::vector<GameRecord> games = parse_games(bytes);
  for (size_t i = part; i < games.size(); i += parts) buffer_.add(std::move(games[i]));
  const std::scoped_lock lock(mutex_);
  if (buffer_.size() > 0) first_games_left_ = 0;
  start_throttle_if_warm();
}

void ChannelAssembler::start() {
  if (started_.exchange(true) || params_.lockstep) return;
  for (const auto& actor : actors_) {
    threads_.start([this, &actor] {
      lower_priority();
      while (throttle_.wait_to_play()) actor->step();
    });
  }
}

void ChannelAssembler::deliver_unfinished() {
  close();
  threads_.rethrow_failure();
  const std::scoped_lock lock(lockstep_mutex_);
  for (const auto& actor : actors_) actor->deliver_unfinished();
}

size_t ChannelAssembler::add_games(std::string_view bytes) {
  size_t positions = 0;
  for (GameRecord& game : parse_games(bytes)) {
    positions += game.steps.size();
    receive(std::move(game), false);
  }
  return positions;
}

std::pair<std::string, size_t> ChannelAssembler::take_games(size_t most_bytes) {
  threads_.rethrow_failure();
  std::string bytes;
  size_t games = 0;
  const std::scoped_lock lock(mutex_);
  for (; !outbox_.empty(); outbox_.pop_front(), ++games) {
    if (games > 0 && bytes.size() + outbox_.front().size() > most_bytes) break;
    bytes += outbox_.front();
  }
  return {std::move(bytes), games};
}

void ChannelAssembler::receive(GameRecord record, bool first) {
  const size_t positions = record.steps.size();
  const size_t plies = record.moves.size();
  const Returns returns = record.result();
  const bool has_result = record.ending != GameRecord::Ending::kUnfinished;
  if (has_result && !record.opponent.empty()) {
    league_.record(record.opponent, record.own_score(model_->game()->info().players));
  }
  ByteWriter copy;
  if (params_.outbox) record.write(copy);
  buffer_.add(std::move(record));
  throttle_.count_added(positions);

  const std::scoped_lock lock(mutex_);
  if (params_.outbox) outbox_.push_back(copy.take());
  if (has_result) stats_.count_game(plies, returns);
  if (first) --first_games_left_;
  start_throttle_if_warm();
}

void ChannelAssembler::start_throttle_if_warm() {
  if (first_games_left_ > 0) return;
  controls_.adds_games = true;
  if (buffer_.added() - params_.added_before >= params_.warmup) throttle_.start();
}

bool ChannelAssembler::wait_for_batch(size_t size, Seconds timeout) {
  if (params_.lockstep && started_) {
    const std::scoped_lock lock(lockstep_mutex_);
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (!throttle_.wait_to_sample(size, Seconds::zero()) &&
           std::chrono::steady_clock::now() < deadline && throttle_.wait_to_play()) {
      actors_.front()->step();
    }
    timeout = Seconds::zero();
  }
  const bool granted = throttle_.wait_to_sample(size, timeout);
  threads_.rethrow_failure();
  return granted;
}

std::vector<Draw> ChannelAssembler::draw(size_t size) {
  threads_.rethrow_failure();
  std::vector<Draw> draws = buffer_.draw(size);
  throttle_.count_sampled(size);
  sampled_ += size;
  return draws;
}

PackedBatch ChannelAssembler::sample_packed(size_t size) {
  return make_packed_batch(reader(), draw(size));
}

Batch ChannelAssembler::sample(size_t size) {
  const std::vector<Draw> draws = draw(size);
  return make_batch(reader(), draws, targets_, std::bit_ceil(buffer_.most_moves()));
}

Batch ChannelAssembler::sample_fresh(size_t size) const {
  const std::vector<Draw> draws = buffer_.fresh(size);
  return make_batch(reader(), draws, targets_, buffer_.most_moves());
}

void ChannelAssembler::update_model(std::string_view weights_blob) {
  model_->update(network::parse_weights(weights_blob),
                 make_inputs(reader(), buffer_.peek(kUpdateSamples)));
}

void ChannelAssembler::add_tournament_model(std::string name, std::shared_ptr<Model> model,
                                            double elo) {
  model->require_game(*model_->game());
  if (model->encoder() == nullptr || model->version() == 0 || !std::isfinite(elo)) {
    throw std::invalid_argument(
        "a member of the league needs a network with weights, and a rating");
  }
  league_.add({std::move(name), std::move(model), elo});
}

void ChannelAssembler::set_simulations(int simulations) {
  if (simulations < 0) throw std::invalid_argument("simulations cannot be negative");
  controls_.simulations = simulations;
}

void ChannelAssembler::set_exploration(float share) {
  if (!(share >= 0 && share <= 1)) throw std::invalid_argument("exploration is a share of 1");
  controls_.exploration = share;
}

SelfPlayStats ChannelAssembler::stats() const {
  const std::scoped_lock lock(mutex_);
  SelfPlayStats stats = stats_;
  for (const auto& actor : actors_) {
    stats.simulations += actor->counts().simulations;
    stats.queries += actor->counts().queries;
    stats.cache_hits += actor->counts().cache_hits;
    stats.positions += actor->counts().positions;
    stats.cut_off += actor->counts().cut_off;
  }
  stats.resignation = resignation_.counts();
  stats.actors_held_seconds = throttle_.actors_held().count();
  return stats;
}

std::string serialize_games(std::span<const std::shared_ptr<const StoredGame>> games) {
  ByteWriter writer;
  for (const auto& game : games) game->record.write(writer);
  return writer.take();
}

}  // namespace polygames
