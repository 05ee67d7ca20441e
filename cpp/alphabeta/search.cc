#include "cpp/alphabeta/search.h"

namespace polygames::alphabeta {
namespace {

// Where all moves are to be ranked, each gets a score of its own at the first few depths.
constexpr int kMostRankedDepth = 6;
constexpr double kRankedShare = 1.0 / 32;  // of the budget, after which no more such depths begin
constexpr int kAspiration = 45;
// A move whose score trails by this much has 1/e of the best one's policy.
constexpr float kPolicyScale = 0.1f * tables::kScoreUnit;
// Where all moves score alike, the policy would otherwise learn its own first choices for good.
constexpr int kMostNoise = 16;

int shifted(int score, int by) {
  return is_proven(score) ? score : std::clamp(score + by, -kMostGuess, kMostGuess);
}

}  // namespace

void Search::reset(const Playthrough& line) {
  negamax_.reset(line.start());
  for (const Action action : line.actions()) negamax_.apply(action);
}

void Search::run(const Task& task) {
  began_ = std::chrono::steady_clock::now();
  depth_ = 0;
  budget_ = task.budget;
  const uint64_t most_nodes = task.budget.simulations * kNodesPerSimulation;
  guess_ = negamax_.begin([this, &task, most_nodes] {
    // The first depth finds any win at once, so no count of simulations cuts it short.
    if (depth_ > 0 && nodes() >= most_nodes) return true;
    if (budget_.seconds > 0 && seconds_spent() >= budget_.seconds) return true;
    return task.is_abandoned && task.is_abandoned();
  });
  moves_.clear();
  for (MoveList& list = negamax_.root_moves(); const Move move : list.moves()) {
    const Action action = list.actions()[move.place];
    if (task.only.empty() || std::ranges::count(task.only, action) > 0) {
      moves_.push_back({move, action, kBeyond, task.noise ? task.noise->below(kMostNoise) : 0});
    }
  }
  std::ranges::stable_sort(moves_, std::greater{},
                           [](const RootMove& own) { return own.move.merit; });
  if (task.budget.simulations > 0 && (moves_.size() > 1 || task.budget.values_forced_moves)) {
    deepen(task);
  }
  // It may have stopped just after finding that its best move loses.
  if (score() < -kMostGuess) {
    std::iter_swap(moves_.begin(), std::ranges::max_element(moves_, {}, &RootMove::score));
  }
}

double Search::seconds_spent() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
}

bool Search::ranks_at(int depth) const {
  const double spent =
      std::max(static_cast<double>(nodes()) / kNodesPerSimulation / budget_.simulations,
               budget_.seconds > 0 ? seconds_spent() / budget_.seconds : 0);
  return budget_.ranks_moves &&
         (depth_ == 0 || (depth <= kMostRankedDepth && spent < kRankedShare));
}

void Search::deepen(const Task& task) {
  for (int depth = task.first_depth; depth <= task.last_depth; ++depth) {
    const bool ranks = ranks_at(depth);
    int margin = ranks || depth_ < 3 || is_proven(score()) ? 2 * kBeyond : kAspiration;
    for (int centre = depth_ > 0 ? score() : 0;; margin *= 3) {
      const int alpha = std::max(centre - margin, -kBeyond);
      const int beta = std::min(centre + margin, kBeyond);
      centre = search_root(depth, alpha, beta, ranks);
      if (negamax_.has_stopped()) return;
      if (centre > alpha && centre < beta) break;
    }
    depth_ = depth;
    if (task.on_depth) task.on_depth();
    if (kWin - std::abs(score()) <= depth) return;  // a proof that no deeper search would shorten
  }
}

// A move that proves better than the best so far takes its place at once.
int Search::search_root(int depth, int alpha, int beta, bool ranks) {
  int best = -kBeyond;
  for (int tried = 0; tried < std::ssize(moves_) && best < beta; ++tried) {
    RootMove& own = moves_[tried];
    const int floor = ranks ? alpha : std::max(alpha, best);
    const uint64_t before = nodes();
    const int score =
        shifted(negamax_.try_root_move(own.move, ranks ? 0 : tried, depth,
                                       shifted(floor, -own.bonus), shifted(beta, -own.bonus)),
                own.bonus);
    own.nodes += nodes() - before;
    if (negamax_.has_stopped()) break;
    if (score > floor && score < beta) own.line = negamax_.line();
    own.score = score > floor ? score : std::min(own.score, score);
    if (score > std::max(alpha, best)) {
      std::rotate(moves_.begin(), moves_.begin() + tried, moves_.begin() + tried + 1);
    }
    best = std::max(best, score);
  }
  return best;
}

Candidate Search::candidate_of(const RootMove& own, bool with_line) const {
  Candidate candidate{.action = own.action};
  if (own.score != kBeyond) {
    const int bounded = std::min(own.score, score());
    candidate.visits = (own.nodes + kNodesPerSimulation - 1) / kNodesPerSimulation;
    candidate.value = value_of(bounded);
    // Of any move but the best, a win is only an upper bound.
    candidate.proven = bounded < -kMostGuess || (&own == moves_.data() && is_proven(bounded));
    candidate.proof_plies = candidate.proven ? kWin - std::abs(bounded) : 0;
    candidate.policy = std::exp(static_cast<float>(bounded - score()) / kPolicyScale);
  }
  if (!with_line) return candidate;
  const std::unique_ptr<State> state = root().state().clone();
  for (size_t ply = 0; ply <= own.line.size(); ++ply) {
    const Action action = ply == 0 ? own.action : own.line[ply - 1];
    candidate.line.push_back(state->action_name(action));
    if (ply < own.line.size()) state->apply(action);
  }
  return candidate;
}

SearchResult Search::result(bool with_lines) const {
  std::vector<const RootMove*> in_order;
  in_order.reserve(moves_.size());
  for (const RootMove& own : moves_) in_order.push_back(&own);
  std::ranges::sort(in_order, {}, [](const RootMove* own) { return own->move.place; });
  const bool has_score = score() != kBeyond;
  const float value = value_of(has_score ? shifted(score(), -moves_.front().bonus) : guess_);
  SearchResult result;
  result.mover = root().state().player();
  result.value = Value{{value, -value}}.by_seat(result.mover, 2);
  result.simulations = simulations_in(nodes(), budget_);
  result.depth = depth_;
  result.choice = static_cast<int>(std::ranges::find(in_order, moves_.data()) - in_order.begin());

  const int highest =
      std::ranges::max(moves_, {}, [](const RootMove& own) { return own.move.merit; }).move.merit;
  float priors = 0, policies = 0;
  for (const RootMove* own : in_order) {
    Candidate& candidate = result.candidates.emplace_back(candidate_of(*own, with_lines));
    priors += candidate.prior =
        std::exp(static_cast<float>(own->move.merit - highest) / tables::kLogitUnit);
    // The others' bounds may be as high as the best one's score.
    if (own != moves_.data()) candidate.policy *= budget_.ranks_moves ? 0.9f : 0;
    policies += candidate.policy = has_score ? candidate.policy : candidate.prior;
  }
  for (Candidate& candidate : result.candidates) {
    candidate.prior /= priors;
    candidate.policy /= policies;
  }
  return result;
}

}  // namespace polygames::alphabeta
