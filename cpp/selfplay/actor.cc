#include "cpp/selfplay/actor.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "cpp/play/game_loop.h"
#include "cpp/selfplay/inner_nodes.h"
#include "cpp/selfplay/policy_game.h"
#include "cpp/selfplay/recorder.h"

namespace polygames {
namespace {

constexpr size_t kGamesAddedByEach = 3;  // that ends, until there are enough
constexpr double kStepsAveraged = 32;
// A fast search has this share of the simulations, and at least so many.
constexpr int kFastDivisor = 5, kLeastFast = 4;

}  // namespace

// Searches with noise at the root, and with whatever budget the learner has set. It reports each
// choice, and then hears whether the rest of the game is to be played by the policy alone.
class Actor::ExploringBot final : public SearchBot {
 public:
  using Report =
      std::function<bool(const Position&, const SearchResult&, int choice, bool searched)>;

  ExploringBot(Actor& actor, Model& model, const Playthrough& start, Rng& rng, Report report = {})
      : SearchBot(model, actor.params_.search, {}, start, rng.next()),
        actor_(actor),
        rng_(rng),
        report_(std::move(report)) {}

 private:
  Budget next_budget() override {
    if (hurries_) return {1};
    const int usual = actor_.controls_.simulations.load(std::memory_order_relaxed);
    const int reach = actor_.params_.varies_budget ? usual - (usual + 3) / 4 : 0;
    searched_ = usual > 0;
    const double fast_share = usual >= 2 * kLeastFast ? actor_.params_.fast_moves : 0;
    is_fast_ = fast_share > 0 && rng_.uniform() < fast_share;
    if (is_fast_) return {std::max(kLeastFast, usual / kFastDivisor)};
    return {reach == 0 ? usual : usual - reach + rng_.below(2 * reach + 1)};
  }

  int choose(const SearchResult& result) override {
    const SearchDriver::Counts counts = searcher().take_counts();
    actor_.counts_.simulations += result.simulations;
    actor_.counts_.queries += counts.queries;
    actor_.counts_.cache_hits += counts.cache_hits;

    const Position& position = searcher().root();
    int choice = result.choice;
    if (!searched_ || position.state().ply() < actor_.params_.sampled_plies) {
      choice = rng_.weighted(static_cast<int>(result.candidates.size()),
                             [&](int i) { return result.candidates[i].policy; });
    }
    if (report_ && !hurries_ && !is_fast_) hurries_ = report_(position, result, choice, searched_);
    return choice;
  }

  Actor& actor_;
  Rng& rng_;
  Report report_;
  bool searched_ = true;  // the present move
  bool is_fast_ = false;  // likewise
  bool hurries_ = false;
};

// One game after another. Against the league the learner's network plays one team, and only its own
// moves are recorded.
class Actor::Slot {
 public:
  Slot(Actor& actor, uint64_t seed, bool first) : actor_(actor), rng_(seed), first_(first) {}
  virtual ~Slot() = default;

  // False if its game has just ended.
  virtual bool advance() = 0;
  virtual void give_up() = 0;
  // The warm-up waits for it, as it has delivered no game yet.
  bool is_awaited() const { return first_; }

 protected:
  // Gives all seats but those of one team to the opponent.
  template <class Seat>
  void seat_opponent(std::vector<Seat>& seats, Seat opponent) {
    const std::vector<int>& teams = actor_.params_.teams;
    const auto team_of = [&](Player seat) { return teams.empty() ? seat : teams.at(seat); };
    const int team = team_of(rng_.below(static_cast<int>(seats.size())));
    for (Player seat = 0; seat < std::ssize(seats); ++seat) {
      if (team_of(seat) != team) seats[seat] = opponent;
    }
  }

  void deliver(const GameRecord& record, bool is_cut_off) {
    if (record.steps.empty()) return;  // it ended before any move that is recorded
    if (is_cut_off) ++actor_.counts_.cut_off;
    // A copy, whose vectors have no spare room.
    actor_.deliver_(record, std::exchange(first_, false));
  }

  Actor& actor_;
  Rng rng_;

 private:
  bool first_;
};

class Actor::PolicySlot final : public Slot {
 public:
  using Slot::Slot;

  bool advance() override {
    PolicyGame& game = game_ ? *game_ : begin_game();
    const size_t steps = game.record().steps.size();
    const bool goes_on = game.advance(actor_.batcher_);
    actor_.counts_.positions += game.record().steps.size() - steps;
    actor_.counts_.queries += goes_on ? 1 : 0;
    if (!goes_on) give_up();
    return goes_on;
  }

  void give_up() override {
    if (!game_) return;
    GameRecord& record = game_->finish();
    record.opponent = opponent_;
    deliver(record, game_->state().is_cut_off());
    game_.reset();
  }

 private:
  PolicyGame& begin_game() {
    std::vector<Model*> seats(actor_.model_.game()->info().players, &actor_.model_);
    const auto member = actor_.league_.draw(rng_);
    opponent_ = member ? member->name : "";
    if (member) seat_opponent(seats, member->model.get());
    game_ = std::make_unique<PolicyGame>(actor_.model_, std::move(seats),
                                         actor_.controls_.exploration, rng_);
    return *game_;
  }

  std::unique_ptr<PolicyGame> game_;
  std::string opponent_;
};

// In self-play a single bot plays every seat, so all have the same weights.
class Actor::SearchSlot final : public Slot {
 public:
  SearchSlot(Actor& actor, uint64_t seed, bool first)
      : Slot(actor, seed, first), start_(actor.model_.game()) {}

  bool advance() override {
    GameLoop& game = game_ ? *game_ : begin_game();
    const bool goes_on = game.advance(actor_.batcher_);
    if (!goes_on) end_game();
    return goes_on;
  }

  void give_up() override {
    if (game_) end_game();
  }

 private:
  void end_game() {
    GameRecord& record = recorder_->record();
    const Position& last = learner_->searcher().root();
    if (!record.steps.empty()) recorder_->finish(game_->game(), last, resigned_);
    game_.reset();
    if (record.steps.empty()) return deliver(record, false);
    if (may_resign_) {
      actor_.resignation_.count_allowed(resigned_);
    } else if (record.opponent.empty() && last.state().is_over()) {
      actor_.resignation_.count_played_out(record);
    }
    const bool is_cut_off = !resigned_ && last.state().is_cut_off();
    if (inner_) return deliver(inner_->joined_to(record), is_cut_off);
    deliver(record, is_cut_off);
  }

  bool record_step(const Position& position, const SearchResult& result, int choice,
                   bool searched) {
    recorder_->add_step(game_->game(), position, result);
    if (!searched) recorder_->reinforce(choice);
    actor_.counts_.positions += 1 + (inner_ ? inner_->end_search(position.state().ply()) : 0);
    resigned_ = may_resign_ && actor_.resignation_.is_due(recorder_->record());
    if (resigned_ && !actor_.params_.finishes_resigned) game_->abandon();
    return resigned_;
  }

  GameLoop& begin_game() {
    const std::optional<Actions> opening = rewinds_left_-- > 0 ? find_rewind() : std::nullopt;
    recorder_ = std::make_unique<Recorder>(actor_.model_);
    may_resign_ = resigned_ = false;
    game_ = std::make_unique<GameLoop>(start_, take_seats(), rng_);
    GameLoop& game = *game_;
    if (opening) {
      for (const Action action : *opening) game.apply(action);
      return game;
    }
    rewinds_left_ = actor_.params_.rewinds;
    const State& state = game.game().state();
    for (int left = rng_.below(actor_.params_.random_plies + 1); left > 0 && !state.is_over();) {
      if (state.player() != kChance) --left;
      game.apply(random_action(state, rng_, scratch_));
    }
    return game;
  }

  std::vector<Bot*> take_seats() {
    const int players = start_.game().info().players;
    learner_ = std::make_unique<ExploringBot>(actor_, actor_.model_, start_, rng_,
                                              std::bind_front(&SearchSlot::record_step, this));
    if (actor_.params_.inner_nodes > 0) {
      inner_ = std::make_unique<InnerNodes>(actor_.model_, actor_.params_.inner_nodes, rng_.next());
      learner_->searcher().report_to([this](const alphabeta::InnerNode& node) {
        if (!resigned_) inner_->offer(node);
      });
    }
    std::vector<Bot*> seats(players, learner_.get());
    if (const auto member = actor_.league_.draw(rng_)) {
      opponent_ = std::make_unique<ExploringBot>(actor_, *member->model, start_, rng_);
      recorder_->record().opponent = member->name;
      seat_opponent<Bot*>(seats, opponent_.get());
    } else {
      may_resign_ = actor_.resignation_.is_allowed(rng_);
    }
    return seats;
  }

  // The last game's moves, up to the last position whose value had the wrong sign.
  std::optional<Actions> find_rewind() {
    const GameRecord& record = recorder_->record();
    const int players = start_.game().info().players;
    for (size_t i = record.steps.size(); i-- > 0;) {
      const GameRecord::Step& step = record.steps[i];
      const float guess = stored_value(players, record.values, i).returns[step.mover];
      if (guess * record.returns[step.mover] < 0) {
        return Actions(record.moves.begin(), record.moves.begin() + step.ply);
      }
    }
    return std::nullopt;
  }

  Playthrough start_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<InnerNodes> inner_;
  std::unique_ptr<ExploringBot> learner_;
  std::unique_ptr<ExploringBot> opponent_;
  std::unique_ptr<GameLoop> game_;
  Actions scratch_;
  int rewinds_left_ = 0;
  bool may_resign_ = false;
  bool resigned_ = false;
};

Actor::Actor(Model& model, const League& league, Resignation& resignation, SelfPlayParams params,
             const ActorControls& controls, uint64_t seed, Deliver deliver)
    : model_(model),
      league_(league),
      resignation_(resignation),
      params_(std::move(params)),
      controls_(controls),
      deliver_(std::move(deliver)),
      active_slots_(std::min(params_.leaves_per_actor, params_.first_games)) {
  params_.search.batches_sweeps = params_.leaves_per_actor > 1;
  Rng seeds(seed);
  for (int i = 0; i < params_.leaves_per_actor; ++i) {
    const bool first = i < params_.first_games;
    if (model.game()->info().hides_information) {
      slots_.push_back(std::make_unique<PolicySlot>(*this, seeds.next(), first));
    } else {
      slots_.push_back(std::make_unique<SearchSlot>(*this, seeds.next(), first));
    }
  }
}

Actor::~Actor() = default;

void Actor::step() {
  size_t playing = 0;
  for (auto& slot : std::span(slots_).first(active_slots_)) {
    if (slot->advance() || slot->is_awaited()) std::swap(slot, slots_[playing++]);
  }
  const double leaves = static_cast<double>(batcher_.size()) / std::max<double>(playing, 1);
  leaves_a_game_ += (std::max(leaves, 1.0) - leaves_a_game_) / kStepsAveraged;
  const auto enough = static_cast<size_t>(std::ceil(params_.leaves_per_actor / leaves_a_game_));
  const size_t added = controls_.adds_games ? kGamesAddedByEach * (active_slots_ - playing) : 0;
  active_slots_ = std::clamp(enough, playing, active_slots_ + added);
  batcher_.evaluate();
}

void Actor::deliver_unfinished() {
  for (const auto& slot : slots_) slot->give_up();
}

}  // namespace polygames
