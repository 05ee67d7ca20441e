#include "cpp/alphabeta/negamax.h"

#include "cpp/alphabeta/pruning.h"

namespace polygames::alphabeta {
namespace {

constexpr int kNodesPerPoll = 32;
// Against repeating. Without it, a network that knows nothing yet may never play a game out.
constexpr int kContempt = 16;
constexpr int kFirstMerit = 1 << 20;

// Between the root's count of a proof's plies and a position's own.
int moved_by(int score, int plies) {
  return is_proven(score) ? score + (score > 0 ? plies : -plies) : score;
}

// Whether the true score is known to lie on the same side of `mark` as this one.
bool reaches(Bound bound, int score, int mark) {
  return bound != (score >= mark ? Bound::kAtMost : Bound::kAtLeast);
}

// By what an earlier search has found.
int refined(int guess, const std::optional<TranspositionTable::Entry>& known) {
  const bool holds = known && known->depth >= 0 && !is_proven(known->score);
  return holds && reaches(known->bound, known->score, guess) ? known->score : guess;
}

int final_score(float result, int ply) {
  if (result == 0) return 0;
  return std::abs(result) < 1 ? score_of(result) : (result > 0 ? 1 : -1) * (kWin - ply);
}

}  // namespace

Negamax::Negamax(const TableModel& model, TranspositionTable& table, bool prunes)
    : encoder_(*model.encoder()),
      game_(model.game()->info()),
      runner_(model),
      table_(table),
      prunes_(prunes) {
  frames_.push_back(std::make_unique<Frame>(model.game()->start()));
}

void Negamax::reset(const State& start) { frames_.front() = std::make_unique<Frame>(start); }

void Negamax::apply(Action action) {
  Frame& root = *frames_.front();
  root.position.apply(action);
  if (const State& state = root.position.state(); state.is_repetition()) {
    root.repeated ^= mix(state.hash());
  }
}

int Negamax::begin(std::function<bool()> is_over) {
  runner_.refresh();
  is_over_ = std::move(is_over);
  stopped_ = false;
  nodes_ = 0;
  Frame& root = *frames_.front();
  root.mover = root.position.state().player();
  evaluate(root);
  generate_moves(0);
  root.moves.rank(root.position.state(), encoder_, runner_);
  return root.guess;
}

int Negamax::try_root_move(Move move, int tried, int depth, int alpha, int beta) {
  root_depth_ = depth;
  const int less = prunes_ && tried > 1 ? reduction(depth, tried, 2 * kLogitUnit, true, true) : 0;
  return try_move(0, move, depth - 1, less, tried == 0, {alpha, beta});
}

void Negamax::make_move(int ply, Move move) {
  const Frame& frame = *frames_[ply];
  if (ply + 1 == std::ssize(frames_)) {
    frames_.push_back(std::make_unique<Frame>(frame.position.state()));
  }
  Frame& next = *frames_[ply + 1];
  next.position.assign(frame.position);
  next.position.apply(frame.moves.actions()[move.place]);
  next.mover = next.position.state().player();
  next.repeated = frame.repeated;
  next.arrivals = {move.id, frame.arrivals[0]};
  next.choices = 0;
  if (++nodes_ % kNodesPerPoll == 0) stopped_ = stopped_ || is_over_();
}

int Negamax::try_move(int ply, Move move, int depth, int reduction, bool is_first, Window window) {
  make_move(ply, move);
  const auto score = [&](int left, Window within) {
    return score_for(frames_[ply]->mover, ply + 1, left, within);
  };
  if (is_first) return score(depth, window);
  const Window narrow{window.alpha, window.alpha + 1};
  const int reduced = std::max(depth - reduction, std::min(depth, 0));
  int found = score(reduced, narrow);
  if (found > window.alpha && reduced < depth) found = score(depth, narrow);
  return found > window.alpha && found < window.beta ? score(depth, window) : found;
}

int Negamax::score_for(Player player, int ply, int depth, Window window) {
  Frame& frame = *frames_[ply];
  const State& state = frame.position.state();
  frame.line.clear();
  if (stopped_) return 0;
  const bool repeats = state.is_repetition();
  repetitions_ += repeats ? 1 : 0;
  if (frame.mover == kNobody) return final_score(state.returns()[player], ply);
  // Whoever is content to come back here can do so again.
  if (repeats && prunes_) {
    return score_of(state.result()[player]) +
           (player == frames_[0]->mover ? -kContempt : kContempt);
  }
  if (repeats) frame.repeated = frames_[ply - 1]->repeated ^ mix(state.hash());
  if (frame.mover == kChance) return score_chance(player, ply, depth);
  if (frame.mover == player) return search(ply, depth, window);
  return -search(ply, depth, {-window.beta, -window.alpha});
}

// For rules whose chance is too rare for a survey to have met it.
int Negamax::score_chance(Player player, int ply, int depth) {
  Frame& frame = *frames_[ply];
  frame.moves.generate(frame.position.state());
  const Actions& outcomes = frame.moves.actions();
  double mean = 0;
  if (depth <= 0) depth = -kMostQuiescence;  // with no window, that would have no bounds
  for (size_t place = 0; place < outcomes.size() && ply < kMostPlies; ++place) {
    make_move(ply, {0, static_cast<uint16_t>(place), frame.arrivals[0]});
    mean += frame.position.state().probability(outcomes[place], outcomes) *
            value_of(score_for(player, ply + 1, depth, {-kBeyond, kBeyond}));
  }
  return score_of(static_cast<float>(mean));
}

int Negamax::evaluate(Frame& frame) {
  const bool is_root = &frame == frames_.front().get();
  const int correction = prunes_ && !is_root ? corrections_.after(frame.arrivals) : 0;
  return frame.guess =
             std::clamp(runner_.score(frame.position) + correction, -kMostGuess, kMostGuess);
}

// Whether the mover's hand is forced, as by a check: it has far fewer moves than at its last turn.
bool Negamax::generate_moves(int ply) {
  Frame& frame = *frames_[ply];
  frame.moves.generate(frame.position.state());
  frame.choices = frame.moves.size();
  const int before = ply < 2 ? 0 : frames_[ply - 2]->choices;
  return prunes_ && (frame.choices == 1 || kForcedShare * frame.choices <= before);
}

// A repetition can end the game only where a position has come up twice already, and the ply limit
// only near it. So the key covers both, and a stored score holds wherever the key is met.
uint64_t Negamax::key_of(const Frame& frame) const {
  const State& state = frame.position.state();
  const bool nears_limit = game_.cyclic && game_.max_plies - state.ply() <= kMostPlies / 2;
  return mix(state.hash() + frame.repeated + (nears_limit ? state.ply() * kGoldenGamma : 0));
}

int Negamax::search(int ply, int depth, Window window) {
  Frame& frame = *frames_[ply];
  if (ply >= kMostPlies || (depth <= 0 && !prunes_)) return evaluate(frame);
  if (depth <= 0) return quiesce(ply, depth, window);
  if (window.alpha >= kWin - ply - 1) return window.alpha;  // no win here would be quicker

  const uint64_t key = key_of(frame);
  table_.prefetch(key);
  evaluate(frame);
  const std::optional<TranspositionTable::Entry> known = table_.find(key);
  if (known && !window.is_open() && (prunes_ ? known->depth >= depth : known->depth == depth)) {
    const int score = moved_by(known->score, -ply);
    if (reaches(known->bound, score, window.beta)) return score;
  }
  const uint64_t repetitions = repetitions_;
  const bool is_forced = generate_moves(ply);
  int first = known && known->move < frame.choices ? known->move : -1;
  const int hope = refined(frame.guess, known);
  // So good a position needs no search.
  if (prunes_ && !is_forced && !window.is_open() && !is_proven(window.beta) &&
      hope - kStandMargin * depth >= window.beta) {
    return (hope + window.beta) / 2;
  }
  const int asked = depth;
  if (prunes_ && first < 0 && depth >= kLeastDepthWithNoMove) --depth;
  if (is_forced && ply < 2 * root_depth_) ++depth;

  const Best best = search_moves(ply, depth, window, first, is_forced);
  if (stopped_) return 0;
  const Bound bound = best.score >= window.beta    ? Bound::kAtLeast
                      : best.score <= window.alpha ? Bound::kAtMost
                                                   : Bound::kExact;
  const bool holds = repetitions_ == repetitions;
  if (!is_forced && reaches(bound, best.score, frame.guess)) {
    corrections_.learn(frame.arrivals, best.score - frame.guess, depth);
  }
  if (bound != Bound::kAtMost) first = best.place;
  table_.store(key, {static_cast<int16_t>(moved_by(best.score, ply)), static_cast<uint16_t>(first),
                     static_cast<int8_t>(holds ? asked : -asked), bound});
  if (on_node && holds) {
    const int place = bound == Bound::kAtMost ? -1 : best.place;
    on_node({frame.position, frame.moves.actions(), place, best.score, bound, depth});
  }
  return best.score;
}

Negamax::Best Negamax::search_moves(int ply, int depth, Window window, int first, bool is_forced) {
  Frame& frame = *frames_[ply];
  frame.moves.rank(frame.position.state(), encoder_, runner_);
  for (Move& move : frame.moves.moves()) move.merit += history_.merit(move.id, frame.arrivals);
  const int total = frame.moves.log_total();
  if (first >= 0) frame.moves.moves()[first].merit = kFirstMerit;
  const uint64_t repetitions = repetitions_;
  const bool is_open = window.is_open();
  const bool improves = ply < 2 || frame.guess > frames_[ply - 2]->guess;
  Best best;
  for (int tried = 0; tried < frame.choices; ++tried) {
    const Move move = frame.moves.pick(tried);
    const int surprise = std::max(total - move.merit, 0);
    const bool may_skimp = prunes_ && tried > 0 && !is_forced;
    if (may_skimp && best.score >= -kMostGuess &&
        is_hopeless(depth + (is_open ? 1 : 0), tried, surprise, window.alpha - frame.guess)) {
      best.score = std::max(best.score, std::min(frame.guess, window.alpha));
      break;
    }
    const int less = may_skimp ? reduction(depth, tried, surprise, is_open, improves) : 0;
    const uint64_t before = repetitions_;
    const int score = try_move(ply, move, depth - 1, less, tried == 0, window);
    if (stopped_) break;
    if (score > best.score) best = {score, move.place};
    if (score <= window.alpha) continue;
    window.alpha = score;
    if (is_open) {
      frame.line.assign(1, frame.moves.actions()[move.place]);
      frame.line.insert(frame.line.end(), frames_[ply + 1]->line.begin(),
                        frames_[ply + 1]->line.end());
    }
    if (score < window.beta) continue;
    reward(ply, depth, tried);
    repetitions_ -= before - repetitions;  // the score rests on this move alone
    break;
  }
  return best;
}

// The move that was picked after so many has refuted the position, and those had not.
void Negamax::reward(int ply, int depth, int tried) {
  Frame& frame = *frames_[ply];
  const std::span<const Move> moves = frame.moves.moves();
  const int amount = History::reward_at(depth);
  for (int i = 0; i <= tried; ++i) {
    history_.reward(moves[i].id, frame.arrivals, i == tried ? amount : -amount);
  }
}

// The mover may stand on the network's score, or try the moves that the policy expects, and then
// counts those that change that score sharply. `depth` goes on down from zero.
int Negamax::quiesce(int ply, int depth, Window window) {
  Frame& frame = *frames_[ply];
  const int guess = evaluate(frame);
  if (guess >= window.beta || depth <= -kMostQuiescence || guess + kMostSwing < window.alpha) {
    return guess;
  }
  const bool is_forced = generate_moves(ply);
  const State& state = frame.position.state();
  frame.moves.rank(state, encoder_, runner_);
  const int least_merit = frame.moves.log_total() - kMostQuietSurprise;
  int best = is_forced ? -kBeyond : guess;
  const int least_gain = is_forced ? -kBeyond : guess + kLeastSwing;
  for (int tried = 0; tried < frame.choices && best < window.beta; ++tried) {
    const Move move = frame.moves.pick(tried);
    if (move.merit < least_merit && best >= -kMostGuess) break;
    const int alpha = std::max({window.alpha, best, least_gain});
    const int score =
        try_move(ply, move, depth - 1, 0, true, {alpha, std::max(window.beta, alpha + 1)});
    if (score > least_gain) best = std::max(best, score);
  }
  return best;
}

}  // namespace polygames::alphabeta
