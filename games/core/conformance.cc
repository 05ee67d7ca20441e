#include "games/core/conformance.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>
#include <unordered_map>

#include "games/core/text.h"

namespace polygames {
namespace {

constexpr double kTolerance = 1e-5;

void require(bool holds, const char* breach) {
  if (!holds) throw std::runtime_error(breach);
}

template <class Value>
bool all_differ(const std::vector<Value>& values) {
  return std::set<Value>(values.begin(), values.end()).size() == values.size();
}

Actions actions_of(const State& state) {
  Actions actions;
  state.legal_actions(actions);
  return actions;
}

void check_returns(const GameInfo& info, const Returns& returns) {
  for (Player player = 0; player < kMaxPlayers; ++player) {
    require(std::abs(returns[player]) <= 1, "a return is outside -1 to 1");
    require(player < info.players || returns[player] == 0, "a seat with no player has a return");
  }
  const double sum = std::accumulate(returns.begin(), returns.end(), 0.0);
  require(!info.zero_sum || std::abs(sum) < kTolerance, "zero-sum returns do not sum to zero");
}

void check_actions(const GameInfo& info, const State& state) {
  const Player player = state.player();
  const Actions actions = actions_of(state);
  require(player >= kChance && player < info.players, "the mover is not one of the players");
  require(player == kChance || !actions.empty(), "a player is to move but has no move");
  require(std::ssize(actions) <= info.max_actions, "there are more actions than max_actions");
  require(all_differ(actions), "an action is listed twice");

  Actions threats;
  if (player != kChance) state.add_threats(threats);
  const auto is_legal = [&](Action action) { return std::ranges::count(actions, action) > 0; };
  require(std::ranges::all_of(threats, is_legal), "add_threats lists a move that is not legal");

  std::vector<std::string> names;
  double total = 0;
  for (const Action action : actions) {
    names.push_back(state.action_name(action));
    require(!names.back().empty() && names.back().find_first_of(" \t\n,#") == std::string::npos,
            "a move's name is empty, or holds a space, a comma or a #");
    if (player != kChance) continue;
    const double probability = state.probability(action, actions);
    require(probability > 0, "a listed outcome is impossible");
    total += probability;
  }
  require(all_differ(names), "two moves share a name");
  require(player != kChance || actions.empty() || std::abs(total - 1) < kTolerance,
          "the probabilities of the outcomes do not sum to one");
}

void check_copies(const Game& game, const State& state, Action action, Rng& rng) {
  const uint64_t hash = state.hash();
  const Actions actions = actions_of(state);
  const std::unique_ptr<State> cloned = state.clone();
  const std::unique_ptr<State> assigned = game.start().clone();
  assigned->assign(state);
  require(cloned->hash() == hash && assigned->hash() == hash, "a copy differs from its original");
  cloned->apply(action);
  assigned->apply(action);
  require(!cloned->is_over() || state.is_last_ply() || state.player() == kChance ||
              state.may_end_with(action),
          "may_end_with denies a move that ends the game");
  require(cloned->hash() == assigned->hash(), "one move in one position has two results");
  // Not at every ply, or a long game would cost the square of its length.
  const int period = game.info().in_python ? 4 * state.ply() : state.ply() / 4;
  if (!assigned->is_over() && rng.below(1 + period) == 0) {
    Actions scratch;
    check_returns(game.info(), assigned->playout(rng, scratch));
  }
  require(state.hash() == hash && actions_of(state) == actions,
          "a move in a copy changed the original");
}

void check_board(const GameInfo& info, const Board& board) {
  std::vector<std::string> names;
  std::vector<std::pair<float, float>> places;
  for (const Board::Cell& cell : board.cells) {
    require(cell.owner >= -1 && cell.owner < info.players, "a piece belongs to no known player");
    names.push_back(cell.name);
    places.emplace_back(cell.x, cell.y);
  }
  require(!names.empty() || !board.notes.empty() || !board.svg.empty(),
          "the board has neither cells nor notes");
  require(all_differ(names) && all_differ(places), "two cells share a name or a place");
}

// Plays random games, each alongside its image under one of an encoder's symmetries.
class Checker {
 public:
  Checker(const Game& game, const Encoder& encoder, uint64_t seed)
      : game_(game), encoder_(encoder), rng_(seed) {}

  const std::vector<std::string>& moves() const { return moves_; }

  void play_game(const Symmetry& symmetry, const std::function<void()>& poll) {
    const int history = encoder_.info().history;
    const std::unique_ptr<State> image_start = game_.start().clone();
    if (!symmetry.start.empty()) image_start->load(symmetry.start);
    Position position(game_.start(), history);
    Position image(*image_start, history);
    bool mirrored = !encoder_.info().checks_own_symmetries;
    moves_.clear();
    while (true) {
      poll();
      check_board(game_.info(), position.state().board());
      check_planes(position);
      if (!position.state().is_over()) check_actions(game_.info(), position.state());
      if (position.state().player() >= 0) check_logits(position.state());
      if (mirrored) check_image(position, image, symmetry);
      if (position.state().is_over()) break;

      const Action action = choose_action(position.state());
      const bool chance = position.state().player() == kChance;
      if (mirrored && !chance) image.apply(image_of(action, position, image, symmetry));
      moves_.push_back(position.state().action_name(action));
      position.apply(action);
      if (mirrored && chance) mirrored = follow_outcome(action, position, image, symmetry);
    }
    require(game_.info().cyclic || position.state().mover() == kNobody,
            "the game goes on past max_plies, but is not marked cyclic");
    check_returns(game_.info(), position.state().returns());
  }

 private:
  Action choose_action(const State& state) {
    Actions scratch;
    const Action action = random_action(state, rng_, scratch);
    const Actions listed = actions_of(state);
    require(listed.empty() || std::ranges::count(listed, action) == 1,
            "an outcome was drawn that is not listed");
    const std::string name = state.action_name(action);
    const auto is_alike = [&](Action own) { return lower(state.action_name(own)) == lower(name); };
    const bool needs_its_case = std::ranges::count_if(listed, is_alike) > 1;
    require(state.parse_action(needs_its_case ? name : lower(name)) == action,
            "a move's name leads to another move");
    check_copies(game_, state, action, rng_);
    return action;
  }

  Planes planes_of(const Position& position, Player viewer) const {
    Planes planes(encoder_.info().planes);
    encoder_.encode(position, viewer, planes);
    return planes;
  }

  std::vector<Logit> logits_of(const State& state, const Actions& actions) const {
    std::vector<Logit> logits;
    encoder_.find_logits(state, actions, logits);
    return logits;
  }

  // Everyone who may be shown the position.
  std::vector<Player> viewers(const State& state) const {
    if (state.player() >= 0) return {state.player()};
    std::vector<Player> all(game_.info().players);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }

  uint64_t digest(const Planes& planes) const {
    std::vector<uint8_t> packed(planes.shape().packed_bytes());
    planes.pack(packed.data());
    Planes unpacked(planes.shape());
    unpacked.unpack(packed.data());
    require(std::ranges::all_of(planes.numbers(), [](float x) { return std::abs(x) <= 4; }),
            "a number plane is far outside -1 to 1");
    require(unpacked == planes, "a plane has a bit outside the board");
    return hash_bytes(0, packed.data(), packed.size());
  }

  void check_planes(const Position& position) {
    const State& state = position.state();
    uint64_t seen = hash_of(state.player());
    for (const Player viewer : viewers(state)) {
      seen = combine(seen, digest(planes_of(position, viewer)));
    }
    const bool looks_back = encoder_.info().history > 0 || game_.info().hides_information;
    if (looks_back || state.player() != state.mover()) return;
    require(planes_by_hash_.try_emplace(state.hash(), seen).first->second == seen,
            "two positions share a hash, but not their planes or their mover");
  }

  void check_logits(const State& state) const {
    const std::vector<Logit> logits = logits_of(state, actions_of(state));
    require(std::ranges::max(logits) < encoder_.info().logits(), "a logit is out of range");
    require(encoder_.info().move_terms > 0 || all_differ(logits), "two legal moves share a logit");
  }

  bool planes_match(const Position& position, const Position& image,
                    const Symmetry& symmetry) const {
    Planes expected(encoder_.info().planes);
    return position.state().player() == image.state().player() &&
           std::ranges::all_of(viewers(position.state()), [&](Player viewer) {
             expected.assign_permuted(planes_of(position, viewer), symmetry.cells, symmetry.fields,
                                      symmetry.bits);
             return expected == planes_of(image, viewer);
           });
  }

  void check_image(const Position& position, const Position& image,
                   const Symmetry& symmetry) const {
    require(planes_match(position, image, symmetry),
            "a symmetry does not map the planes as it maps the moves");
    require(position.state().returns() == image.state().returns(), "a symmetry changes the result");
    if (position.state().player() < 0) return;
    std::vector<Logit> expected = logits_of(position.state(), actions_of(position.state()));
    for (Logit& logit : expected) logit = static_cast<Logit>(symmetry.logits[logit]);
    std::vector<Logit> found = logits_of(image.state(), actions_of(image.state()));
    std::ranges::sort(expected);
    std::ranges::sort(found);
    require(expected == found, "a symmetry does not map legal moves to legal moves");
  }

  Action image_of(Action action, const Position& position, const Position& image,
                  const Symmetry& symmetry) const {
    const int wanted = symmetry.logits[logits_of(position.state(), {action}).front()];
    const Actions actions = actions_of(image.state());
    const std::vector<Logit> logits = logits_of(image.state(), actions);
    return actions[std::ranges::find(logits, wanted) - logits.begin()];
  }

  // Outcomes have no logits, so the image takes whichever of its own leads to matching planes.
  // False if its outcomes are not listed and none of those drawn matches: that proves nothing.
  bool follow_outcome(Action outcome, const Position& position, Position& image,
                      const Symmetry& symmetry) {
    constexpr int kDraws = 200;
    Actions candidates = actions_of(image.state());
    const bool listed = !candidates.empty();
    Actions scratch;
    for (int i = 0; !listed && i < kDraws; ++i) {
      candidates.push_back(image.state().draw_outcome(rng_, scratch));
    }
    std::ranges::partition(candidates, [&](Action candidate) { return candidate == outcome; });
    Position next(image.state(), encoder_.info().history);
    for (const Action candidate : candidates) {
      next.assign(image);
      next.apply(candidate);
      if (planes_match(position, next, symmetry)) {
        image.assign(next);
        return true;
      }
    }
    require(!listed, "a chance outcome has no counterpart under a symmetry");
    return false;
  }

  const Game& game_;
  const Encoder& encoder_;
  Rng rng_;
  std::vector<std::string> moves_;
  std::unordered_map<uint64_t, uint64_t> planes_by_hash_;
};

}  // namespace

std::optional<std::string> find_breach(const Game& game, int games, uint64_t seed,
                                       const std::function<void()>& poll) {
  for (const auto& encoder : game.encoders()) {
    const std::vector<Symmetry>& symmetries = encoder->info().symmetries;
    Checker checker(game, *encoder, seed);
    const auto account = [&](const std::exception& breach) {
      const std::string moves = join(checker.moves(), " ");
      return breach.what() + (moves.empty() ? ", at the start" : ", after " + moves);
    };
    const int least =
        encoder->info().checks_own_symmetries ? 1 : static_cast<int>(symmetries.size());
    for (int i = 0; i < std::max(games, least); ++i) {
      try {
        checker.play_game(symmetries[i % symmetries.size()], poll);
      } catch (const std::logic_error& breach) {
        return account(breach);
      } catch (const std::runtime_error& breach) {  // what a host throws to interrupt is neither
        return account(breach);
      }
    }
  }
  return std::nullopt;
}

}  // namespace polygames
