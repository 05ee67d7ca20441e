#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "games/core/planes.h"
#include "games/core/position.h"

namespace polygames {

// An index into a network's policy: plane * cells + cell, then the board-free moves.
using Logit = uint16_t;
inline constexpr int kMaxLogits = 65535;

// A rearrangement of the board that changes nothing in how the game is played.
struct Symmetry {
  std::vector<int> cells;  // where each cell goes
  // Where each logit goes. If empty, each policy plane moves as the cells do. Logits past its end
  // stay where they are.
  std::vector<int> logits{};
  // The image of the opening position, as text for State::load, if it is not the opening position.
  std::string start{};
  // Where each field plane goes, as when a quarter turn makes horizontal walls vertical. If empty,
  // each stays.
  std::vector<int> fields{};
  std::vector<int> bits{};  // likewise, for the bit planes
};

struct EncoderInfo {
  std::string name = "default";
  int version = 1;  // networks depend on every detail: to change one, add an encoder
  PlaneShape planes;
  int policy_planes = 1;  // with none, a dense layer reads every logit from the whole board
  int extra_logits = 0;   // for moves that have no cell, such as a pass
  int history = 0;        // how many earlier states it reads
  std::vector<Symmetry> symmetries{};  // all but the identity, which Encoder puts first
  std::string about{};     // what the planes and logits mean, for whoever runs an exported network
  int feature_planes = 0;  // the last bit planes, which follow from the others: see features.h
  // If not zero: a move's logit is the sum of so many of the policy's, which moves may share.
  int move_terms = 0;
  // Whether whatever made the symmetries checks them, so that the contract's check need not.
  bool checks_own_symmetries = false;

  int logits() const { return policy_planes * planes.cells() + extra_logits; }
  int logits_per_move() const { return std::max(move_terms, 1); }
};

// Translates positions and moves for a network. Shared between threads, so it keeps no state.
class Encoder {
 public:
  explicit Encoder(EncoderInfo info);
  virtual ~Encoder() = default;

  const EncoderInfo& info() const { return info_; }

  // The position as `viewer` sees it. The viewer is the mover, except in a position that is past or
  // over or waits on chance, where it may be any player.
  void encode(const Position& position, Player viewer, Planes& planes, int plies_ago = 0) const {
    planes.clear();
    fill(position, plies_ago, viewer, planes);
  }

  // The logit of each of the mover's legal `actions`, which no other has; or else its `move_terms`.
  virtual void find_logits(const State& state, const Actions& actions,
                           std::vector<Logit>& logits) const = 0;

  // The side that the planes take a player for, counted as seats are.
  virtual int colour_of(const State& /*state*/, Player player) const { return player; }
  // If this encoder is not one of a game's own: the one that it was made from.
  virtual const Encoder* source() const { return nullptr; }

 private:
  virtual void fill(const Position& position, int plies_ago, Player viewer,
                    Planes& planes) const = 0;

  EncoderInfo info_;
};

// The encoder of a state class that has `void encode(Player viewer, Planes&) const`, which starts
// from clear planes, and `int logit(Action) const`. It may describe both in `kEncoding`.
template <class Rules>
class OwnEncoder final : public Encoder {
 public:
  explicit OwnEncoder(EncoderInfo info) : Encoder(described(std::move(info))) {}

  void find_logits(const State& state, const Actions& actions,
                   std::vector<Logit>& logits) const override {
    logits.resize(actions.size());
    for (size_t i = 0; i < actions.size(); ++i) {
      logits[i] = static_cast<Logit>(static_cast<const Rules&>(state).logit(actions[i]));
    }
  }

 private:
  static EncoderInfo described(EncoderInfo info) {
    if constexpr (requires { Rules::kEncoding; }) info.about = Rules::kEncoding;
    return info;
  }

  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    static_cast<const Rules&>(position.before(plies_ago)).encode(viewer, planes);
  }
};

}  // namespace polygames
