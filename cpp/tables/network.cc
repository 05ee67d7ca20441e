#include "cpp/tables/network.h"

namespace polygames::tables {
namespace {

static_assert(network::kOpenGate == kMostGate * kLaneUnit);
// The kernel's sum of products, in scores.
constexpr auto kProductsInAScore =
    static_cast<int>(kLaneUnit / kOutputScale * kLaneUnit / kScoreUnit);

int16_t rounded(float value, int unit) {
  constexpr float kMost = INT16_MAX;
  return static_cast<int16_t>(
      std::lrint(std::clamp(value * static_cast<float>(unit), -kMost, kMost)));
}

template <class Integers>
void round_into(const network::Tensor& tensor, int unit, Integers& integers) {
  integers.resize(tensor.values.size());
  std::ranges::transform(tensor.values, integers.begin(),
                         [unit](float value) { return rounded(value, unit); });
}

}  // namespace

Network::Network(const network::Weights& weights, const EncoderInfo& encoder,
                 const network::Kernels& kernels)
    : layout(weights, encoder), kernels(kernels) {
  round_into(tensor_of(weights, "moves.rows", {-1}), kLogitUnit, move_rows);
  round_into(tensor_of(weights, "moves.biases", {encoder.logits()}), kLogitUnit, move_biases);
  rows.reserve(((size_t{1} << layout.row_bits) + 2 * layout.inputs()) * kRowLanes);
  round_into(tensor_of(weights, "value.rows", {-1, kRowLanes}), kLaneUnit, rows);
  const auto& shared =
      tensor_of(weights, "value.planes", {layout.planes.channels(), kRowLanes}).values;
  const auto& gains =
      tensor_of(weights, "value.gains", {layout.planes.channels(), kRowLanes}).values;
  const auto& placed = tensor_of(weights, "value.placed", {layout.inputs(), kRowLanes}).values;
  for (int input = 0; input < layout.inputs(); ++input) {
    const int plane = layout.plane_of(input);
    for (const float scale : {layout.scales[plane], -layout.scales[plane]}) {
      for (int lane = 0; lane < kRowLanes; ++lane) {
        const int at = plane * kRowLanes + lane;
        const float sum = gains[at] * shared[at] + placed[input * kRowLanes + lane];
        rows.push_back(rounded(sum / scale, kLaneUnit));
      }
    }
  }
}

struct Accumulator::Changes {
  void bit(size_t input, bool is_cleared) { *added++ = first_input + 2 * input + is_cleared; }
  void level(int input, int rise) const {
    const int16_t* row = &network.rows[(first_input + 2 * input) * kRowLanes];
    for (int i = 0; i < kRowLanes; ++i) sums[i] += rise * row[i];
  }
  void tuple(Hash before, Hash after) {
    *removed = row_in(before, row_bits);
    *added = row_in(after, row_bits);
    removed += before != after;  // with no branch, as none could be foreseen
    added += before != after;
  }

  const Network& network;
  const size_t first_input = size_t{1} << network.layout.row_bits;
  const int row_bits = network.layout.row_bits;
  uint32_t *added, *removed;
  int32_t* sums;
};

Accumulator::Accumulator(std::shared_ptr<const Network> network)
    : network_(std::move(network)), hashes_(network_->layout) {
  const Layout& layout = network_->layout;
  for (const Hash hash : hashes_.tuples()) added_.push_back(layout.row_of(hash));
  std::fill_n(sums_, kGates, rounded(kGateBias, kLaneUnit));
  network_->kernels.shift_sums(network_->rows.data(), added_.data(), std::ssize(added_), nullptr, 0,
                               sums_);
  // A cell's hashes change once for its bits, and once for its fields.
  removed_.resize(2 * layout.readers.size() + layout.anchors.size() * layout.reach);
  added_.resize(removed_.size() + layout.inputs());
}

int Accumulator::score(const Planes& planes) {
  const Changes changes = hashes_.show(
      planes,
      Changes{
          .network = *network_, .added = added_.data(), .removed = removed_.data(), .sums = sums_});
  const int64_t products = network_->kernels.shift_sums(
      network_->rows.data(), added_.data(), changes.added - added_.data(), removed_.data(),
      changes.removed - removed_.data(), sums_);
  return static_cast<int>(products / kProductsInAScore);
}

}  // namespace polygames::tables
