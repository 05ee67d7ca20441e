#include "cpp/selfplay/batch.h"

namespace polygames {

Batch make_batch(SampleReader reader, std::span<const Draw> draws, const Targets& targets,
                 size_t most_moves) {
  const PlaneShape& planes = reader.encoder.planes;
  const int terms = reader.encoder.move_terms;
  const int columns = terms > 0 ? static_cast<int>(most_moves) : reader.encoder.logits();
  Batch batch{.planes = {draws.size(), {planes.height, planes.width, planes.channels()}},
              .legal = {draws.size(), {columns}},
              .moves = {draws.size(), {columns, terms}},
              .labels = {}};
  for (size_t row = 0; row < draws.size(); ++row) {
    const Draw& draw = draws[row];
    reader.planes(draw, draw.step).expand(batch.planes.row(row).data());
    const std::span<uint8_t> legal = batch.legal.row(row);
    for (size_t i = 0; const auto [logit, share] : draw.record().policy_at(draw.step)) {
      if (terms > 0) batch.moves.row(row)[i] = reader.logit(draw, logit);
      legal[reader.column(draw, i++, logit)] = 1;
    }
  }
  for (const auto& [name, target] : targets) {
    const std::vector<int> shape = target.shape.empty() ? std::vector{columns} : target.shape;
    Array<float>& labels = batch.labels.try_emplace(name, draws.size(), shape).first->second;
    for (size_t row = 0; const Draw& draw : draws) target.write(reader, draw, labels.row(row++));
  }
  return batch;
}

PackedBatch make_packed_batch(SampleReader reader, std::span<const Draw> draws) {
  const auto bytes = static_cast<int>(reader.encoder.planes.packed_bytes());
  PackedBatch batch{{draws.size(), {bytes}}, {}, {}, {}, {}, {}};
  // In passes, so that the processor can fetch many positions at once.
  for (const Draw& draw : draws) {
    const size_t before = batch.ends.empty() ? 0 : batch.ends.back();
    batch.ends.push_back(static_cast<int32_t>(before + draw.record().policy_at(draw.step).size()));
    batch.values.push_back(
        draw.game->value_targets[draw.step * (reader.game.players + 1) + draw.mover()]);
    batch.bounds.push_back(draw.record().bound_at(draw.step));
  }
  for (size_t row = 0; const Draw& draw : draws) {
    std::copy_n(&draw.record().planes[draw.step * bytes], bytes, batch.planes.row(row++).data());
  }
  batch.logits.resize(draws.empty() ? 0 : batch.ends.back());
  batch.shares.resize(batch.logits.size());
  for (size_t row = 0, next = 0; const Draw& draw : draws) {
    if (draw.symmetry != 0) reader.planes(draw, draw.step).pack(batch.planes.row(row).data());
    ++row;
    for (const auto [logit, share] : draw.record().policy_at(draw.step)) {
      batch.logits[next] = reader.logit(draw, logit);
      batch.shares[next++] = static_cast<float>(share) / UINT16_MAX;
    }
  }
  return batch;
}

std::vector<NetworkInput> make_inputs(SampleReader reader, std::span<const Draw> draws) {
  std::vector<NetworkInput> inputs;
  for (const Draw& draw : draws) {
    inputs.push_back({reader.planes(draw, draw.step), {}});
    for (const auto [logit, share] : draw.record().policy_at(draw.step)) {
      inputs.back().legal.push_back(reader.logit(draw, logit));
    }
  }
  return inputs;
}

}  // namespace polygames
