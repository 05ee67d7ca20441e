// Input features: facts that follow from a position, but that a small network is slow to work out,
// such as which pieces hang. They make the second version of a game's encoder.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "games/core/game.h"

namespace polygames {

struct FeatureInfo {
  int bit_planes;
  int number_planes;
  const char* about;
};

// Writes one feature after another, behind the planes of the first version.
class FeatureWriter {
 public:
  FeatureWriter(const PlaneShape& first, Planes& planes)
      : planes_(planes), plane_(first.bit_planes), number_(first.number_planes) {}

  template <int Words>
  void add(const Bitboard<Words>& cells) {
    planes_.set(plane_++, cells);
  }
  // For a bitboard that numbers its cells in another way.
  template <int Words, class CellOf>
  void add(const Bitboard<Words>& bits, CellOf cell_of) {
    bits.for_each([&](int bit) { planes_.set(plane_, cell_of(bit)); });
    ++plane_;
  }
  // `count`, over a `scale` that is about its usual size, and no more than twice that.
  void add_number(int count, int scale = 1) {
    const int bounded = std::clamp(count, -2 * scale, 2 * scale);
    planes_.set_number(number_++, static_cast<float>(bounded) / static_cast<float>(scale));
  }

 private:
  Planes& planes_;
  int plane_;
  int number_;
};

// For a state class that is an OwnEncoder's, and also has a FeatureInfo `kFeatures` and
// `void add_features(Player viewer, FeatureWriter&) const`.
template <class Rules>
class FeatureEncoder final : public Encoder {
 public:
  explicit FeatureEncoder(std::shared_ptr<const Encoder> first)
      : Encoder(extended(first->info())), first_(std::move(first)) {}

  void find_logits(const State& state, const Actions& actions,
                   std::vector<Logit>& logits) const override {
    first_->find_logits(state, actions, logits);
  }

 private:
  static EncoderInfo extended(EncoderInfo info) {
    ++info.version;
    info.planes.bit_planes += info.feature_planes = Rules::kFeatures.bit_planes;
    info.planes.number_planes += Rules::kFeatures.number_planes;
    info.symmetries.erase(info.symmetries.begin());
    info.about += std::string(" ") + Rules::kFeatures.about;
    return info;
  }

  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    first_->encode(position, viewer, planes, plies_ago);
    FeatureWriter features(first_->info().planes, planes);
    static_cast<const Rules&>(position.before(plies_ago)).add_features(viewer, features);
  }

  std::shared_ptr<const Encoder> first_;
};

// New networks get the features, and older ones keep the `first` encoder.
template <class Rules>
Game with_features(GameInfo info, const Rules& start, EncoderInfo first) {
  const auto plain = std::make_shared<OwnEncoder<Rules>>(std::move(first));
  return {std::move(info), start.clone(), {std::make_shared<FeatureEncoder<Rules>>(plain), plain}};
}

}  // namespace polygames
