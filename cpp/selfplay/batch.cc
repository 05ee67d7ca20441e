#include "cpp/selfplay/batch.h"

namespace polygames {

Batch make_batch(SampleReader reader, std::span<const Draw> draws, const Targets& targets) {
  const PlaneShape& planes = reader.encoder.planes;
  Batch batch{.planes = {draws.size(), {planes.height, planes.width, planes.channels()}},
              .legal = {draws.size(), {reader.encoder.logits()}},
              .labels = {}};
  for (size_t row = 0; const Draw& draw : draws) {
    reader.planes(draw, draw.step).expand(batch.planes.row(row).data());
    const std::span<uint8_t> legal = batch.legal.row(row++);
    for (const auto [logit, share] : draw.record().policy_at(draw.step)) {
      legal[reader.logit(draw, logit)] = 1;
    }
  }
  for (const auto& [name, target] : targets) {
    Array<float>& labels = batch.labels.try_emplace(name, draws.size(), target.shape).first->second;
    for (size_t row = 0; const Draw& draw : draws) target.write(reader, draw, labels.row(row++));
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
