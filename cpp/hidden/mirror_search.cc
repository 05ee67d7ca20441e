#include "cpp/hidden/mirror_search.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace polygames {
namespace {

constexpr size_t kMostTrials = 6;
constexpr float kLeastShare = 0.01f;     // of a move that is tried
constexpr int kMostRolloutChoices = 80;  // after which the network's value stands for the result
constexpr float kValueShare = 0.35f;  // of a rollout's remaining weight, at each of its own moves
constexpr float kLeastLeft = 0.3f;    // of that weight, below which the rollout ends
constexpr double kTremble = 0.03;     // the others are taken to move at random so often
// Leads are in standard deviations of the return. True ones are taken to be about kUsualLead, and
// so are trusted by how their noise compares with that.
constexpr double kUsualLead = 0.15;
constexpr double kStep = 20;
// Where a seat's worlds are few, the network has met them all, and its mix is worth keeping.
constexpr double kStepAmongFew = 2;
constexpr double kSignificance = 4;  // so there a lead must be two standard errors to count

}  // namespace

MirrorSearch::MirrorSearch(const SeatView& view, Model& model, uint64_t seed)
    : SeatSearch(view, seed), model_(model), root_(view.game.start(), model.history()) {
  root_.encoded_for = view.seat;
}

bool MirrorSearch::prepare(Batcher& batcher) {
  has_asked_ = !has_asked_;
  if (has_asked_) {
    root_.input = view_.input;
    batcher.add(model_, root_);
    return true;
  }
  result_.value = root_.value;
  trials_.clear();
  for (size_t place = 0; const float prior : softmax(root_.logits)) {
    result_.candidates[place].policy = result_.candidates[place].prior = prior;
    trials_.push_back({place++, prior});
  }
  std::ranges::stable_sort(trials_, std::greater{}, &Trial::share);
  const float least = kLeastShare * static_cast<float>(trials_.front().share);
  std::erase_if(trials_, [&](const Trial& trial) { return trial.share < least; });
  trials_.resize(std::min(trials_.size(), kMostTrials));
  double total = 0;
  for (const Trial& trial : trials_) total += trial.share;
  for (Trial& trial : trials_) trial.share /= total;
  rounds_ = 0;
  reply_point_ = rng_.uniform();
  positions_.clear();
  return false;
}

size_t MirrorSearch::worlds_for(int simulations) const {
  if (trials_.size() == 1 && !budget().values_forced_moves) return 0;
  return (simulations + trials_.size() - 1) / trials_.size();
}

double MirrorSearch::weigh(const World& world) {
  Position& position = positions_.emplace_back(view_.game.start(), model_.history());
  std::vector<size_t> taken;  // the place of each move that is asked about
  for (const Turn& turn : world) {
    auto action = turn.actions.begin();
    if (&turn != &world.front()) {
      const State& state = position.state();
      Query& own = query(taken.size());
      state.legal_actions(own.actions);
      if (state.player() != view_.seat && own.actions.size() > 1) {
        taken.push_back(std::ranges::find(own.actions, *action) - own.actions.begin());
        own.position.assign(position);
        batcher_.add(model_, own);
      }
      position.apply(*action++);
    }
    auto key = turn.keys.begin() + (action - turn.actions.begin());
    position.apply_chance(
        [&](std::span<const Key> keys, std::span<const double> /*odds*/) {
          return static_cast<int>(std::ranges::find(keys, *key++) - keys.begin());
        },
        scratch_);
    scratch_.clear();
  }
  batcher_.evaluate();
  double sum = 0;
  for (size_t i = 0; i < taken.size(); ++i) {
    const std::span<const float> policy = softmax(queries_[i].logits);
    sum += std::log(std::lerp(policy[taken[i]], 1 / static_cast<double>(policy.size()), kTremble));
  }
  return sum;
}

void MirrorSearch::simulate(size_t number, const World& /*world*/) {
  const Position& root = positions_[number];
  Actions legal;
  root.state().legal_actions(legal);
  const Rng luck(rng_.next());
  // Spread evenly over the rounds, as the worlds are, which is less noisy than drawing it.
  reply_point_ = std::fmod(reply_point_ + std::numbers::sqrt2, 1);
  std::vector<Rollout> rollouts;
  for (const Trial& trial : trials_) {
    Query& own = *rollouts.emplace_back(Rollout{&query(rollouts.size())}).query;
    own.position.assign(root);
    own.rng = luck;
    own.position.apply(*std::ranges::find(legal, view_.keys[trial.place],
                                          [&](Action move) { return root.state().key(move); }));
  }
  roll_out(rollouts);

  const auto return_of = [&](size_t i) -> double { return rollouts[i].value.returns[view_.seat]; };
  double mean = 0;
  for (size_t i = 0; i < trials_.size(); ++i) mean += trials_[i].share * return_of(i);
  for (size_t i = 0; Trial& trial : trials_) {
    const double own = return_of(i);
    trial.total.add(rollouts[i++].value, 1);
    trial.squares += own * own;
    trial.leads += own - mean;
    trial.squared_leads += (own - mean) * (own - mean);
  }
  ++rounds_;
  result_.simulations += trials_.size();
}

// As in TD(lambda), the seat's own later values stand in for part of the result, which is noisier.
// The others' would not do: they do not know that this hand has made this move.
void MirrorSearch::roll_out(std::vector<Rollout>& rollouts) {
  const float usual_share = beliefs().is_exhaustive() ? 0 : kValueShare;
  std::vector<Rollout*> playing;
  playing.reserve(rollouts.size());
  for (Rollout& own : rollouts) playing.push_back(&own);
  for (int choices = 0; !playing.empty(); ++choices) {
    std::erase_if(playing, [&](Rollout* own) { return !play_until_choice(*own); });
    for (Rollout* own : playing) batcher_.add(model_, *own->query);
    batcher_.evaluate();
    for (Rollout* own : playing) {
      Query& asked = *own->query;
      if (asked.position.state().player() == view_.seat || choices >= 2 * kMostRolloutChoices) {
        const bool is_last = own->left < kLeastLeft || choices >= kMostRolloutChoices;
        own->count(asked.value, is_last ? 1 : usual_share);
      }
      const double point = choices == 0 ? reply_point_ : asked.rng.uniform();
      const std::span<const float> policy = softmax(asked.logits);
      const int place = weighted_at(point, std::ssize(policy), [&](int i) { return policy[i]; });
      if (own->left > 0) asked.position.apply(asked.actions[place]);
    }
  }
}

// False once the rollout has its whole value.
bool MirrorSearch::play_until_choice(Rollout& rollout) {
  Query& own = *rollout.query;
  while (rollout.left > 0) {
    scratch_.clear();
    own.position.apply_chance(by_odds(own.rng), scratch_);
    const State& state = own.position.state();
    if (state.is_over()) {
      rollout.count(Value::exact(state.returns()), 1);
      return false;
    }
    state.legal_actions(own.actions);
    if (own.actions.size() > 1) return true;
    own.rng.next();  // so that later choices have the same luck, whichever moves were forced
    own.position.apply(own.actions.front());
  }
  return false;
}

void MirrorSearch::conclude() {
  const bool has_all_worlds = beliefs().is_exhaustive();
  const double rounds = rounds_;
  double mean = 0;
  double squares = 0;
  for (const Trial& trial : trials_) {
    mean += trial.total.returns[view_.seat] / rounds / static_cast<double>(trials_.size());
    squares += trial.squares / rounds / static_cast<double>(trials_.size());
  }
  const double variance = std::max(squares - mean * mean, 1e-12);
  const double step = (has_all_worlds ? kStepAmongFew : kStep) / std::sqrt(variance);

  // With a round or two, leads would seem to have no noise. So one of the usual size is added.
  double noise = variance;
  for (const Trial& trial : trials_) {
    noise += (trial.squared_leads - trial.leads * trial.leads / rounds) /
             static_cast<double>(trials_.size());
  }
  const double signal = kUsualLead * kUsualLead * variance;
  // Further rounds in the same worlds remove about half of it.
  const auto worlds = static_cast<double>(beliefs().distinct().size());
  const double samples = has_all_worlds ? rounds : std::min(rounds, 2 * worlds);
  const double error = noise / rounds / samples;
  double found = 0;
  for (const Trial& trial : trials_) {
    found += std::pow(trial.leads / rounds, 2) / static_cast<double>(trials_.size());
  }
  const double trust = has_all_worlds ? 1 - 1 / std::max(found / error / kSignificance, 1.0)
                                      : signal / (signal + error);

  double total = 0;
  std::vector<double> weights;
  for (const Trial& trial : trials_) {
    total += weights.emplace_back(trial.share * std::exp(step * trust * trial.leads / rounds));
  }
  result_.value = {};
  for (size_t i = 0; const Trial& trial : trials_) {
    Candidate& candidate = result_.candidates[trial.place];
    const double share = weights[i++] / total;
    candidate.policy = static_cast<float>(candidate.prior * share / trial.share);
    candidate.visits = rounds_;
    candidate.value = static_cast<float>(trial.total.returns[view_.seat] / rounds);
    result_.value.add(trial.total, static_cast<float>(share / rounds));
  }
}

Query& MirrorSearch::query(size_t index) {
  while (queries_.size() <= index) {
    queries_.emplace_back(view_.game.start(), model_.history()).input.planes =
        Planes(model_.encoder()->info().planes);
  }
  return queries_[index];
}

}  // namespace polygames
