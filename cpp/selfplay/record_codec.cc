#include "cpp/selfplay/record_codec.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {

RecordCodec::RecordCodec(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder)
    : game_(std::move(game)),
      encoder_(std::move(encoder)),
      shape_(RecordShape::of(*game_, *encoder_)),
      targets_(make_targets({{"policy", 1}, {"value", 1}}, *game_, encoder_->info())) {
  game_->require_own(*encoder_);
}

std::pair<std::string, size_t> RecordCodec::encode(const Playthrough& played,
                                                   std::span<const float> returns,
                                                   int opening_plies) const {
  if (&played.game() != game_.get() || std::ssize(returns) != shape_.players) {
    throw std::invalid_argument("these moves and returns are of another game");
  }
  GameRecord record;
  std::ranges::copy(returns, record.returns.begin());
  Position position(played.start(), encoder_->info().history);
  NetworkInput input{Planes(shape_.planes), {}};
  SearchResult choice;
  choice.value = Value::exact(record.returns);
  Actions legal;
  for (const Action action : played.actions()) {
    choice.mover = position.state().player();
    if (choice.mover >= 0 && std::ssize(record.moves) >= opening_plies) {
      position.state().legal_actions(legal);
      input.encode(*encoder_, position, legal);
      choice.candidates.clear();
      for (const Action own : legal) {
        choice.candidates.push_back({.action = own, .policy = own == action ? 1.0f : 0.0f});
      }
      record.add_step(shape_, input, choice);
    }
    record.moves.push_back(action);
    position.apply(action);
  }
  if (record.steps.empty()) return {};
  for (Player viewer = 0; viewer < shape_.players; ++viewer) {
    encoder_->encode(position, viewer, input.planes);
    append_packed(input.planes, record.final_planes);
  }
  ByteWriter writer;
  record.write(writer);
  return {writer.take(), record.steps.size()};
}

std::vector<std::array<size_t, 3>> RecordCodec::index(std::string_view records) const {
  std::vector<std::array<size_t, 3>> entries;
  for (ByteReader reader(records, "a game"); !reader.at_end();) {
    const size_t before = reader.bytes_left();
    const GameRecord record = GameRecord::read(reader, shape_);
    entries.push_back(
        {before - reader.bytes_left(), record.played().size(), record.most_moves(shape_)});
  }
  return entries;
}

Batch RecordCodec::decode(std::string_view record, uint32_t step, float value_lambda,
                          size_t most_moves) const {
  ByteReader reader(record, "a game");
  const auto game = StoredGame::of(shape_, GameRecord::read(reader, shape_), value_lambda);
  reader.require(step < game->record.played().size(), "it has no such position");
  const Draw draw{game, step + static_cast<uint32_t>(game->record.bounds.size()), 0};
  return make_batch({*game_, encoder_->info()}, {&draw, 1}, targets_,
                    std::max(most_moves, draw.record().most_moves(shape_)));
}

}  // namespace polygames
