#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cpp/selfplay/batch.h"
#include "games/core/playthrough.h"

namespace polygames {

// Serialized game records with no self-play: it makes them from moves, and reads single positions.
class RecordCodec {
 public:
  RecordCodec(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder);

  // A record to imitate, and its positions: none if no player moved after the `opening_plies`. The
  // policy targets are the moves played, and the value targets the `returns`.
  std::pair<std::string, size_t> encode(const Playthrough& played, std::span<const float> returns,
                                        int opening_plies) const;

  // Positions that were not played are left out.

  // The bytes, positions and most legal moves of each record. Throws std::invalid_argument for a
  // bad one.
  std::vector<std::array<size_t, 3>> index(std::string_view records) const;

  // One position of one record, as it was played: a batch of one, with policy and value targets.
  Batch decode(std::string_view record, uint32_t step, float value_lambda, size_t most_moves) const;

 private:
  std::shared_ptr<const Game> game_;
  std::shared_ptr<const Encoder> encoder_;
  RecordShape shape_;
  Targets targets_;
};

}  // namespace polygames
