// Training targets: the label of each, from a game record. Its head and loss are in
// pypolygames/models/targets.py, under the same name. No game code runs here.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cpp/selfplay/replay_buffer.h"

namespace polygames {

// Reads drawn positions, each under its own symmetry.
class SampleReader {
 public:
  SampleReader(const Game& game, const EncoderInfo& encoder)
      : game(game.info()),
        encoder(encoder),
        stored_(encoder.planes),
        turned_(encoder.planes),
        secrets_(game.secrets() != nullptr ? game.secrets()->info().planes : PlaneShape{}) {}

  // Of a draw's game: at a step or, past the last, at its end as the draw's mover sees that.
  const Planes& planes(const Draw& draw, size_t step);
  // They are never turned.
  const Planes& secrets(const Draw& draw);
  Logit logit(const Draw& draw, Logit stored) const {
    return static_cast<Logit>(encoder.symmetries[draw.symmetry].logits[stored]);
  }
  // In a batch's policy, of the position's entry with this index.
  size_t column(const Draw& draw, size_t index, Logit stored) const {
    return encoder.move_terms > 0 ? index / encoder.move_terms : logit(draw, stored);
  }

  const GameInfo& game;
  const EncoderInfo& encoder;

 private:
  Planes stored_;
  Planes turned_;
  Planes secrets_;
};

struct Target {
  std::vector<int> shape;  // of one position's label; if empty, the policy's
  // The label starts as zeros.
  void (*write)(SampleReader& reader, const Draw& draw, std::span<float> label);
};

// By name, how many of each are wanted, such as how many later positions.
using TargetCounts = std::map<std::string, int>;
using Targets = std::map<std::string, Target>;

// Throws std::invalid_argument for an unknown name, or a count below one.
Targets make_targets(const TargetCounts& counts, const Game& game, const EncoderInfo& encoder);

}  // namespace polygames
