#include "games/core/view_encoders.h"

#include <algorithm>

namespace polygames {
namespace {

// The memory of a bit plane is a field plane, so that those of the view come first.
EncoderInfo remembering(EncoderInfo info) {
  const PlaneShape view = info.planes;
  info.name = "memory";
  info.planes.field_planes += view.bit_planes + view.field_planes;
  info.planes.number_planes *= 2;
  info.checks_own_symmetries = true;
  info.symmetries.erase(info.symmetries.begin());
  for (Symmetry& symmetry : info.symmetries) {
    if (symmetry.fields.empty() && symmetry.bits.empty()) continue;
    std::vector<int> fields;
    const auto append = [&](const std::vector<int>& table, int count) {
      const auto first = static_cast<int>(fields.size());
      for (int i = 0; i < count; ++i) fields.push_back(first + (table.empty() ? i : table[i]));
    };
    append(symmetry.fields, view.field_planes);
    append(symmetry.bits, view.bit_planes);
    append(symmetry.fields, view.field_planes);
    symmetry.fields = fields;
  }
  return info;
}

class ViewEncoder : public Encoder {
 public:
  ViewEncoder(EncoderInfo info, std::shared_ptr<const Encoder> view)
      : Encoder(std::move(info)), view_(std::move(view)) {}

  void find_logits(const State& state, const Actions& actions,
                   std::vector<Logit>& logits) const final {
    view_->find_logits(state, actions, logits);
  }

 protected:
  const Planes& view_of(const Position& position, int plies_ago, Player viewer) const {
    thread_local Planes planes;
    if (planes.shape() != view_->info().planes) planes = Planes(view_->info().planes);
    view_->encode(position, viewer, planes, plies_ago);
    return planes;
  }

 private:
  std::shared_ptr<const Encoder> view_;
};

class MemoryEncoder final : public ViewEncoder {
 public:
  explicit MemoryEncoder(const std::shared_ptr<const Encoder>& view)
      : ViewEncoder(remembering(view->info()), view) {}

 private:
  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    const Planes& now = view_of(position, plies_ago, viewer);
    const PlaneShape& view = now.shape();
    const int placed = view.bit_planes + view.field_planes;
    planes.set_all(now, {});
    position.memory().for_each_change(viewer, view, [&](int plane, int cell, float change) {
      change = std::clamp(change, -2.0f, 2.0f);
      if (plane < placed) {
        planes.set_field(view.field_planes + plane, cell, change);
      } else {
        planes.set_number(view.number_planes + plane - placed, change);
      }
    });
  }
};

class OthersEncoder final : public ViewEncoder {
 public:
  OthersEncoder(const std::shared_ptr<const Encoder>& view, int players)
      : ViewEncoder({.planes = view->info().planes.times(std::max(players - 1, 1))}, view),
        players_(players) {}

 private:
  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    for (int other = 1; other < players_; ++other) {
      const Planes& view = view_of(position, plies_ago, (viewer + other) % players_);
      planes.set_all(view, view.shape().times(other - 1));
    }
  }

  int players_;
};

}  // namespace

std::shared_ptr<const Encoder> with_memory(const std::shared_ptr<const Encoder>& view) {
  return std::make_shared<MemoryEncoder>(view);
}

std::shared_ptr<const Encoder> others_views(const std::shared_ptr<const Encoder>& view,
                                            int players) {
  return std::make_shared<OthersEncoder>(view, players);
}

}  // namespace polygames
