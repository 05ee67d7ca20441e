#include "cpp/selfplay/targets.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {
namespace {

// The search's policy, with zero for illegal moves.
Target policy(const Game& /*game*/, const EncoderInfo& /*encoder*/, int /*count*/) {
  return {{}, [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            for (size_t i = 0; const auto [logit, share] : draw.record().policy_at(draw.step)) {
              label[reader.column(draw, i++, logit)] += static_cast<float>(share) / UINT16_MAX;
            }
          }};
}

// Counted from the mover: the chances of a win, a draw and a loss in a two-player zero-sum game,
// and otherwise each return.
Target value(const Game& game, const EncoderInfo& /*encoder*/, int /*count*/) {
  return {{value_outputs(game.info())},
          [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            const int players = reader.game.players;
            const Value value = stored_value(players, draw.game->value_targets, draw.step)
                                    .counted_from(draw.mover(), players);
            if (!reader.game.is_two_player_zero_sum()) {
              std::copy_n(value.returns.begin(), players, label.begin());
              return;
            }
            label[0] = std::max(0.0f, (1 - value.draw + value.returns[0]) / 2);
            label[1] = value.draw;
            label[2] = std::max(0.0f, (1 - value.draw - value.returns[0]) / 2);
          }};
}

// See GameRecord::bounds.
Target bound(const Game& /*game*/, const EncoderInfo& /*encoder*/, int /*count*/) {
  return {{1}, [](SampleReader& /*reader*/, const Draw& draw, std::span<float> label) {
            label[0] = draw.record().bound_at(draw.step);
          }};
}

std::vector<int> shape_of_positions(const PlaneShape& planes, int count) {
  return {count, planes.height, planes.width, planes.channels()};
}

// The planes of the game's last position.
Target end_state(const Game& /*game*/, const EncoderInfo& encoder, int /*count*/) {
  return {shape_of_positions(encoder.planes, 1),
          [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            reader.planes(draw, draw.record().steps.size()).expand(label.data());
          }};
}

// The planes of the mover's next positions; past the end, of the last one.
Target next_states(const Game& /*game*/, const EncoderInfo& encoder, int count) {
  return {shape_of_positions(encoder.planes, count),
          [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            const auto& steps = draw.record().steps;
            const size_t length = reader.encoder.planes.cells() * reader.encoder.planes.channels();
            for (size_t later = draw.step + 1; !label.empty(); ++later) {
              if (later < steps.size() && steps[later].mover != draw.mover()) continue;
              reader.planes(draw, later).expand(label.data());
              label = label.subspan(length);
            }
          }};
}

// The rest are for the critic, where information is hidden.

Target secrets(const Game& game, const EncoderInfo& /*encoder*/, int /*count*/) {
  if (game.secrets() == nullptr) throw std::invalid_argument("this game has no secrets");
  const PlaneShape& planes = game.secrets()->info().planes;
  return {{planes.height, planes.width, planes.channels()},
          [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            reader.secrets(draw).expand(label.data());
          }};
}

// The move's column in the policy, the mover, whether the game has no later step, and its returns.
Target transition(const Game& game, const EncoderInfo& /*encoder*/, int /*count*/) {
  return {{3 + game.info().players},
          [](SampleReader& reader, const Draw& draw, std::span<float> label) {
            const GameRecord& record = draw.record();
            const size_t entry =
                size_t{record.choices.at(draw.step)} * reader.encoder.logits_per_move();
            const Logit logit = record.policy_at(draw.step)[entry].logit;
            label[0] = static_cast<float>(reader.column(draw, entry, logit));
            label[1] = static_cast<float>(draw.mover());
            label[2] = draw.step + 1 == record.steps.size() ? 1 : 0;
            std::copy_n(record.returns.begin(), reader.game.players, label.begin() + 3);
          }};
}

const std::map<std::string, Target (*)(const Game&, const EncoderInfo&, int)> kTargets{
    {"policy", policy},       {"value", value},
    {"end_state", end_state}, {"next_states", next_states},
    {"secrets", secrets},     {"transition", transition},
    {"bound", bound}};

}  // namespace

const Planes& SampleReader::planes(const Draw& draw, size_t step) {
  const GameRecord& record = draw.record();
  const size_t bytes = encoder.planes.packed_bytes();
  stored_.unpack(step < record.steps.size() ? &record.planes[step * bytes]
                                            : &record.final_planes[draw.mover() * bytes]);
  if (draw.symmetry == 0) return stored_;
  const Symmetry& symmetry = encoder.symmetries[draw.symmetry];
  turned_.assign_permuted(stored_, symmetry.cells, symmetry.fields, symmetry.bits);
  return turned_;
}

const Planes& SampleReader::secrets(const Draw& draw) {
  const size_t bytes = secrets_.shape().packed_bytes();
  if (bytes > 0) secrets_.unpack(&draw.record().secrets.at(draw.step * bytes));
  return secrets_;
}

Targets make_targets(const TargetCounts& counts, const Game& game, const EncoderInfo& encoder) {
  Targets targets;
  for (const auto& [name, count] : counts) {
    if (!kTargets.contains(name) || count < 1) throw std::invalid_argument("no target " + name);
    targets.emplace(name, kTargets.at(name)(game, encoder, count));
  }
  return targets;
}

}  // namespace polygames
