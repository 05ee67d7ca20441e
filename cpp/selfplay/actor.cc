#include "cpp/selfplay/actor.h"

#include <optional>
#include <utility>

#include "cpp/play/game_loop.h"

namespace polygames {
namespace {

constexpr size_t kGamesAddedByEach = 3;  // that ends, until all slots are in use

}  // namespace

// Searches with noise at the root, and with whatever budget the learner has set. Given a record, it
// adds its own positions to that. After a resignation it adds no more, and finishes the game by
// the policy alone, since the last position is a training target.
class Actor::ExploringBot final : public SearchBot {
 public:
  ExploringBot(Actor& actor, Model& model, const Playthrough& start, Rng& rng, GameRecord* record)
      : SearchBot(model, actor.params_.search, {}, start, rng.next()),
        actor_(actor),
        rng_(rng),
        record_(record),
        encoder_(*model.encoder()),
        shape_(RecordShape::of(*model.game(), encoder_)),
        input_{Planes(shape_.planes), {}} {}

  void observe(Action action) override {
    SearchBot::observe(action);
    if (record_ != nullptr) record_->moves.push_back(action);
  }

  void allow_resignation() { may_resign_ = true; }

  // Once the game is over, or is given up.
  void complete_record() {
    using enum GameRecord::Ending;
    const Position& last = driver().search().root();
    record_->ending = resigned_ ? kResigned : last.state().is_over() ? kByRules : kUnfinished;
    // The search's value, unlike a certain win, does not teach the network to be too sure.
    record_->returns = record_->ending == kByRules ? last.state().returns()
                                                   : record_->last_value(shape_.players).returns;
    if (!resigned_ && last.state().is_cut_off()) ++actor_.counts_.cut_off;
    if (may_resign_) {
      actor_.resignation_.count_allowed(resigned_);
    } else if (record_->opponent.empty() && record_->ending == kByRules) {
      actor_.resignation_.count_played_out(*record_);
    }
    for (const auto& [step, choice] : unsearched_) record_->reinforce(shape_, step, choice);
    for (Player viewer = 0; viewer < shape_.players; ++viewer) {
      encoder_.encode(last, viewer, input_.planes);
      append_packed(input_.planes, record_->final_planes);
    }
  }

 private:
  Budget next_budget() override {
    if (resigned_) return {1};
    const int usual = actor_.simulations_.load(std::memory_order_relaxed);
    const int reach = actor_.params_.varies_budget ? usual - (usual + 3) / 4 : 0;
    searched_ = usual > 0;
    return {reach == 0 ? usual : usual - reach + rng_.below(2 * reach + 1)};
  }

  int choose(const SearchResult& result) override {
    const SearchDriver::Counts counts = driver().take_counts();
    actor_.counts_.simulations += result.simulations;
    actor_.counts_.queries += counts.queries;
    actor_.counts_.cache_hits += counts.cache_hits;

    int choice = result.choice;
    if (!searched_ || driver().search().root().state().ply() < actor_.params_.sampled_plies) {
      choice = rng_.weighted(static_cast<int>(result.candidates.size()),
                             [&](int i) { return result.candidates[i].policy; });
    }
    if (record_ != nullptr && !resigned_) add_to_record(result, choice);
    return choice;
  }

  void add_to_record(const SearchResult& result, int choice) {
    if (!searched_) unsearched_.emplace_back(record_->steps.size(), choice);
    actions_.clear();
    for (const Candidate& candidate : result.candidates) actions_.push_back(candidate.action);
    input_.encode(encoder_, driver().search().root(), actions_);
    record_->add_step(shape_, input_, result);
    ++actor_.counts_.positions;
    resigned_ = may_resign_ && actor_.resignation_.is_due(*record_);
  }

  Actor& actor_;
  Rng& rng_;
  GameRecord* record_;
  const Encoder& encoder_;
  RecordShape shape_;
  NetworkInput input_;
  Actions actions_;
  std::vector<std::pair<size_t, int>> unsearched_;  // steps with no search, and the move of each
  bool searched_ = true;                            // the present move
  bool may_resign_ = false;
  bool resigned_ = false;
};

// One game after another. In self-play a single bot plays every seat, so all have the same weights.
// Against the league it plays one team, and only its own moves are recorded.
class Actor::GameSlot {
 public:
  GameSlot(Actor& actor, uint64_t seed, bool first)
      : actor_(actor), start_(actor.model_.game()), rng_(seed), first_(first) {}

  void advance() {
    GameLoop& game = game_ ? *game_ : begin_game();
    if (!game.advance(actor_.batcher_)) end_game();
  }

  void give_up() {
    if (game_) end_game();
  }

 private:
  void end_game() {
    game_.reset();
    actor_.active_slots_ = std::min(actor_.active_slots_ + kGamesAddedByEach, actor_.slots_.size());
    if (record_.steps.empty()) return;  // it ended within its random opening
    learner_->complete_record();
    // A copy, whose vectors have no spare room.
    actor_.deliver_(record_, std::exchange(first_, false));
  }

  GameLoop& begin_game() {
    const std::optional<Actions> opening = rewinds_left_-- > 0 ? find_rewind() : std::nullopt;
    record_ = {};
    record_.weights_version = actor_.model_.version();
    GameLoop& game = game_.emplace(start_, take_seats(), rng_);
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
    const std::vector<int>& teams = actor_.params_.teams;
    const auto team_of = [&](Player seat) { return teams.empty() ? seat : teams.at(seat); };
    learner_ = std::make_unique<ExploringBot>(actor_, actor_.model_, start_, rng_, &record_);
    std::vector<Bot*> seats(players, learner_.get());
    if (const auto member = actor_.league_.draw(rng_)) {
      opponent_ = std::make_unique<ExploringBot>(actor_, *member->model, start_, rng_, nullptr);
      record_.opponent = member->name;
      const int team = team_of(rng_.below(players));
      for (Player seat = 0; seat < players; ++seat) {
        if (team_of(seat) != team) seats[seat] = opponent_.get();
      }
    } else if (actor_.resignation_.is_allowed(rng_)) {
      learner_->allow_resignation();
    }
    return seats;
  }

  // The last game's moves, up to the last position whose value had the wrong sign.
  std::optional<Actions> find_rewind() const {
    const int players = start_.game().info().players;
    for (size_t i = record_.steps.size(); i-- > 0;) {
      const GameRecord::Step& step = record_.steps[i];
      const float guess = stored_value(players, record_.values, i).returns[step.mover];
      if (guess * record_.returns[step.mover] < 0) {
        return Actions(record_.moves.begin(), record_.moves.begin() + step.ply);
      }
    }
    return std::nullopt;
  }

  Actor& actor_;
  Playthrough start_;
  Rng rng_;
  GameRecord record_;
  std::unique_ptr<ExploringBot> learner_;
  std::unique_ptr<ExploringBot> opponent_;
  std::optional<GameLoop> game_;
  Actions scratch_;
  int rewinds_left_ = 0;
  bool first_;
};

Actor::Actor(Model& model, const League& league, Resignation& resignation, SelfPlayParams params,
             const std::atomic<int>& simulations, uint64_t seed, Deliver deliver)
    : model_(model),
      league_(league),
      resignation_(resignation),
      params_(std::move(params)),
      simulations_(simulations),
      deliver_(std::move(deliver)),
      active_slots_(std::min(params_.games_per_actor, params_.first_games)) {
  Rng seeds(seed);
  for (int i = 0; i < params_.games_per_actor; ++i) {
    slots_.push_back(std::make_unique<GameSlot>(*this, seeds.next(), i < params_.first_games));
  }
}

Actor::~Actor() = default;

void Actor::step() {
  for (const auto& slot : std::span(slots_).first(active_slots_)) slot->advance();
  batcher_.evaluate();
}

void Actor::deliver_unfinished() {
  for (const auto& slot : slots_) slot->give_up();
}

}  // namespace polygames
