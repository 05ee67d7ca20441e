// A game whose rules a host runs: Python, code compiled from it, or JavaScript in an exported
// module.
//
// A host's position never changes once it is made, so a state is just a pointer to one, and copying
// is free. Recent moves are remembered, so a descent through the tree calls the host only at its
// leaf.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "games/core/game.h"

namespace polygames::bindings {

// A host derives its own from this.
struct HostedPosition {
  virtual ~HostedPosition() = default;

  size_t index_of(Action action) const {
    if (action < std::ssize(actions) && actions[action] == action) return action;
    return std::ranges::find(actions, action) - actions.begin();
  }

  Player mover = kNobody;
  Actions actions{};              // a player's is its logit, unless it has terms
  std::vector<double> numbers{};  // the odds of chance's actions, or the returns at the end
  uint64_t path = 0;              // a hash of the actions that lead here
  std::vector<int32_t> store{};   // the fields, if the rules declare them
  std::vector<Logit> terms{};     // each action's: see EncoderInfo::move_terms
  Keys keys{};                    // each action's, if the game hides information and they differ
  bool is_mid_move = false;       // so that the store does not tell all
};

// One way in which a slot of the store shows in the planes: see pypolygames/rules/features.py.
struct PlaneRule {
  int slot, low, high;  // it applies if the slot's code is within these
  int plane, cell;      // the bit to set; or, with a cell of -1, the number to add to
  float base, scale;
};

struct PlaneRules {
  std::vector<std::vector<PlaneRule>> by_viewer{};
  // For each policy plane: the bit plane that marks where legal moves have terms in it, or -1.
  std::vector<int> legal_planes{};
  // For each viewer: the planes of what is hidden from it.
  std::vector<std::vector<PlaneRule>> secrets{};
  PlaneShape secret_shape{};
};

class Host {
 public:
  virtual ~Host() = default;

  // Whether a step costs about as little as fetching a position from another core.
  virtual bool is_quick() const { return false; }
  virtual std::shared_ptr<HostedPosition> start() = 0;
  virtual std::shared_ptr<HostedPosition> step(const HostedPosition& position, Action action) = 0;
  // As State::foresee, in the middle of a move.
  virtual int foresee(const HostedPosition& /*position*/, uint64_t /*seed*/) { return -1; }
  // In the middle of a move: the rest of it at once, as State::play_outcomes. Null if it cannot.
  virtual std::shared_ptr<HostedPosition> finish_move(const HostedPosition& /*position*/,
                                                      const ChooseOutcome& /*choose*/,
                                                      Actions& /*taken*/) {
    return nullptr;
  }
  // As GameInfo::things.
  virtual Keys things() { return {}; }
  virtual bool may_end_with(const HostedPosition& /*position*/, Action /*action*/) { return true; }
  virtual void planes(const HostedPosition& position, Player viewer, std::span<float> values) = 0;
  // Of the position's action with this index.
  virtual std::string name(const HostedPosition& position, size_t index) = 0;
  // What stored games may call each of its actions, if that is not its name.
  virtual std::vector<std::string> stored_names(const HostedPosition& /*position*/) { return {}; }
  // With kNobody for the viewer, it shows all.
  virtual Board board(const HostedPosition& position, Player viewer) = 0;
  // The returns after random moves; none if the game outlasts `plies`.
  virtual std::vector<double> playout(const HostedPosition& position, uint64_t seed, int plies) = 0;
};

// The rules' planes, rows and columns; then the policy planes, and the extra logits.
using HostedLayout = std::tuple<std::array<int, 3>, int, int>;

EncoderInfo hosted_encoder(const HostedLayout& layout, int version, int players);

// Each of the encoders gives the same numbers a shape of its own. With `plane_rules` the host is
// not asked for planes. If a seat `needs_memory`, the default encoder is one that adds that.
std::shared_ptr<Game> make_hosted_game(GameInfo info, std::shared_ptr<Host> host,
                                       const std::vector<EncoderInfo>& encoders,
                                       PlaneRules plane_rules = {}, bool needs_memory = false);

}  // namespace polygames::bindings
