#include "games/core/extra_planes.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace polygames {
namespace {

constexpr int kMostPlanesAdded = 64;

// A plane that is the same in every position, or that says only whose view it is.
struct Pattern {
  std::vector<float> cells;
  int colour = kNobody;  // the one colour that sees it, if not all do
  bool counts_colour = false;
};

// Polygames' formula, which its networks depend on. All three count from 1.
double scatter(double k, double i, double j) {
  const double sum = 0.754421 * k + 0.147731 * i + 0.242551 * j + 0.145531 * i * k +
                     0.741431 * i * j + 0.134134 * j * k + 0.423423 * i * j * k;
  return sum - std::floor(sum);
}

std::vector<Pattern> make_patterns(const PlaneShape& shape, const ExtraPlanes& extra, int players) {
  std::vector<Pattern> patterns;
  const auto add = [&](auto value_at) -> Pattern& {
    Pattern& pattern = patterns.emplace_back();
    for (int cell = 0; cell < shape.cells(); ++cell) {
      const int row = cell / shape.width;
      pattern.cells.push_back(static_cast<float>(value_at(row, cell % shape.width)));
    }
    return pattern;
  };
  const auto add_scaled = [&](auto value_at) {
    add([&](double row, double column) {
      return value_at(row / std::max(shape.height - 1, 1), column / std::max(shape.width - 1, 1));
    });
  };
  const auto one = [](int, int) { return 1; };

  for (int k = 1; k <= extra.random; ++k) {
    add([&](int row, int column) { return scatter(k, row + 1, column + 1); });
  }
  if (extra.geometric) {
    add_scaled([](double u, double) { return u; });
    add_scaled([](double, double v) { return v; });
    add_scaled([](double u, double v) { return (u - 0.5) * (u - 0.5) + (v - 0.5) * (v - 0.5); });
    add_scaled([](double u, double v) { return std::min({u, 1 - u, v, 1 - v}); });
  }
  if (extra.ones) add(one);
  if (extra.turn) add(one).counts_colour = true;
  for (int colour = 0; extra.turns && colour < players; ++colour) add(one).colour = colour;
  if (extra.border) {
    add([&](int row, int column) {
      return row == 0 || column == 0 || row == shape.height - 1 || column == shape.width - 1;
    });
  }
  return patterns;
}

EncoderInfo extended(EncoderInfo info, int history, const std::vector<Pattern>& patterns) {
  const PlaneShape given = info.planes;
  info.history += history;
  info.feature_planes = 0;  // they are no longer the last
  info.planes.bit_planes *= history + 1;
  info.planes.number_planes *= history + 1;
  info.planes.field_planes *= history + 1;
  info.planes.field_planes += static_cast<int>(patterns.size());
  info.symmetries.erase(info.symmetries.begin());
  std::erase_if(info.symmetries, [&](const Symmetry& symmetry) {
    return std::ranges::any_of(patterns, [&](const Pattern& pattern) {
      return !std::ranges::equal(pattern.cells, symmetry.cells, {}, {},
                                 [&](int image) { return pattern.cells[image]; });
    });
  });
  const auto extend = [&](std::vector<int>& table, int before, int after) {
    for (int plane = before; !table.empty() && plane < after; ++plane) {
      table.push_back(plane < before * (history + 1) ? table[plane - before] + before : plane);
    }
  };
  for (Symmetry& symmetry : info.symmetries) {
    extend(symmetry.fields, given.field_planes, info.planes.field_planes);
    extend(symmetry.bits, given.bit_planes, info.planes.bit_planes);
  }
  return info;
}

class ExtendedEncoder final : public Encoder {
 public:
  ExtendedEncoder(std::shared_ptr<const Encoder> source, int history, std::vector<Pattern> patterns)
      : Encoder(extended(source->info(), history, patterns)),
        source_(std::move(source)),
        history_(history),
        patterns_(std::move(patterns)) {}

  void find_logits(const State& state, const Actions& actions,
                   std::vector<Logit>& logits) const override {
    source_->find_logits(state, actions, logits);
  }
  const Encoder* source() const override { return source_.get(); }

 private:
  void fill(const Position& position, int plies_ago, Player viewer, Planes& planes) const override {
    const PlaneShape& shape = source_->info().planes;
    thread_local Planes part;
    if (part.shape() != shape) part = Planes(shape);
    for (int slot = 0; slot <= history_; ++slot) {
      source_->encode(position, viewer, part, plies_ago + history_ - slot);
      planes.set_all(part, shape.times(slot));
    }
    const int colour = source_->colour_of(position.before(plies_ago), viewer);
    for (int plane = (history_ + 1) * shape.field_planes; const Pattern& pattern : patterns_) {
      const bool seen = pattern.colour == kNobody || pattern.colour == colour;
      const auto gain = static_cast<float>(pattern.counts_colour ? colour : int{seen});
      for (int cell = 0; cell < shape.cells(); ++cell) {
        planes.set_field(plane, cell, gain * pattern.cells[cell]);
      }
      ++plane;
    }
  }

  std::shared_ptr<const Encoder> source_;
  int history_;
  std::vector<Pattern> patterns_;
};

}  // namespace

std::shared_ptr<const Encoder> with_extra_planes(std::shared_ptr<const Encoder> encoder,
                                                 const ExtraPlanes& extra, int players) {
  if (std::min(extra.history, extra.random) < 0 || players > kMaxPlayers ||
      std::max(extra.history, extra.random) > kMostPlanesAdded) {
    throw std::invalid_argument("that many planes cannot be added");
  }
  if (dynamic_cast<const ExtendedEncoder*>(encoder.get()) != nullptr) {
    throw std::invalid_argument("the encoder has extra planes already");
  }
  std::vector<Pattern> patterns = make_patterns(encoder->info().planes, extra, players);
  if (extra.history == 0 && patterns.empty()) return encoder;
  return std::make_shared<ExtendedEncoder>(std::move(encoder), extra.history, std::move(patterns));
}

}  // namespace polygames
