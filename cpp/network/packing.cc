#include "cpp/network/packing.h"

#include <array>
#include <cstring>
#include <span>

namespace polygames::network {
namespace {

using Coefficients = std::array<float, 3>;
using Lanes = std::array<float, kBlock>;

// The filter transforms of F(3, 3) and F(4, 3), times 6 and 24: see simd/winograd.h. No row's
// magnitudes add up to more than 12, so a byte transformed along both axes fits in a short.
constexpr std::array<Coefficients, 5> kTransform3{
    {{3, 0, 0}, {-3, -3, -3}, {-1, 1, -1}, {1, 2, 4}, {0, 0, 6}}};
constexpr std::array<Coefficients, 6> kTransform4{
    {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 12}}};

std::span<const Coefficients> transform_of(Tiling tiling) {
  if (tiling.size == 3) return kTransform3;
  return kTransform4;
}

int points_of(Tiling tiling) { return tiling.count * (tiling.size + 2); }

Tiling tiling_of(int length) {
  const Tiling threes{3, (length + 2) / 3}, fours{4, (length + 3) / 4};
  return points_of(threes) <= points_of(fours) ? threes : fours;
}

Lanes combine(const Coefficients& by, const float* first, const float* second, const float* third) {
  Lanes sum;
  for (int i = 0; i < kBlock; ++i) sum[i] = by[0] * first[i] + by[1] * second[i] + by[2] * third[i];
  return sum;
}

}  // namespace

Board tiled_board(int width, int height) {
  return {width, height, width * height, tiling_of(width), tiling_of(height)};
}

int direct_products(const Board& board) { return (3 * board.width - 2) * (3 * board.height - 2); }

int winograd_products(const Board& board) {
  const int unused = board.width % board.across.size != 0 ? 1 : 0;  // the last tile's last point
  return (points_of(board.across) - unused) * points_of(board.down);
}

int paired_products(const Board& board) {
  return (3 * board.width - 2) * (board.height == 1 ? 1 : 2 * board.height);
}

template <class Weight>
Buffer<Weight> pack_direct(const Filters& filters) {
  constexpr int kGroup = 4 / sizeof(Weight);
  Buffer<Weight> packed(filters.weights.size());
  for (int tap = 0; tap < 9; ++tap) {
    for (int in = 0; in < filters.inputs; ++in) {
      for (int out = 0; out < filters.outputs; out += kBlock) {
        const float* source = filters.row(tap, in) + out;
        Weight* target = &packed[direct_index(tap, in, out, filters.inputs, kGroup)];
        for (int i = 0; i < kBlock; ++i) target[i * kGroup] = static_cast<Weight>(source[i]);
      }
    }
  }
  return packed;
}

Buffer<int8_t> pack_paired(const Filters& filters) {
  constexpr std::array<Coefficients, kPairedRows> kRows{
      {{1, 1, 1}, {1, -1, 1}, {1, 0, 0}, {0, 0, 1}, {0, 1, 0}}};
  using Offsets = std::array<std::array<int32_t, kBlock>, kPairedOffsets>;
  const size_t row_size = 3 * filters.inputs * kBlock;
  Buffer<int8_t> packed(filters.outputs / kBlock * (kPairedRows * row_size + sizeof(Offsets)));
  int8_t* target = packed.data();
  for (int out = 0; out < filters.outputs; out += kBlock, target += sizeof(Offsets)) {
    std::array<std::array<Lanes, 3>, kPairedRows> totals{};  // over the inputs
    for (int row = 0; row < kPairedRows; ++row, target += row_size) {
      for (int x = 0; x < 3; ++x) {
        for (int in = 0; in < filters.inputs; ++in) {
          const Lanes weights = combine(kRows[row], filters.row(x, in) + out,
                                        filters.row(3 + x, in) + out, filters.row(6 + x, in) + out);
          int8_t* const lanes = target + direct_index(x, in, 0, filters.inputs, 4);
          for (int i = 0; i < kBlock; ++i) lanes[4 * i] = static_cast<int8_t>(weights[i]);
          for (int i = 0; i < kBlock; ++i) totals[row][x][i] += weights[i];
        }
      }
    }
    Offsets offsets{};
    for (int cut = 0; cut < 4; ++cut) {
      for (int x = cut % 2; x < 3 - cut / 2; ++x) {
        for (int i = 0; i < kBlock; ++i) {
          const auto added = [&](int row) {
            return kPairedZero * static_cast<int>(totals[row][x][i]);
          };
          offsets[cut][i] += added(kUpperRow) + added(kDifferenceRow) / 2;
          offsets[4 + cut][i] += added(kLowerRow) - added(kDifferenceRow) / 2;
        }
      }
    }
    std::memcpy(target, offsets.data(), sizeof offsets);
  }
  return packed;
}

template <class Weight>
Buffer<Weight> pack_winograd(const Filters& filters, const Board& board) {
  constexpr int kGroup = 4 / sizeof(Weight);
  const auto down = transform_of(board.down), across = transform_of(board.across);
  Buffer<Weight> packed;
  packed.reserve(down.size() * across.size() * filters.inputs * filters.outputs);
  std::vector<std::array<Lanes, 3>> columns(filters.inputs);
  for (int out = 0; out < filters.outputs; out += kBlock) {
    for (const Coefficients& horizontal : across) {
      for (int in = 0; in < filters.inputs; ++in) {
        for (int y = 0; y < 3; ++y) {
          columns[in][y] =
              combine(horizontal, filters.row(3 * y, in) + out, filters.row(3 * y + 1, in) + out,
                      filters.row(3 * y + 2, in) + out);
        }
      }
      for (const Coefficients& vertical : down) {
        packed.resize(packed.size() + filters.inputs * kBlock);
        Weight* const matrix = &packed[packed.size() - filters.inputs * kBlock];
        for (int in = 0; in < filters.inputs; ++in) {
          const auto& [top, middle, bottom] = columns[in];
          const Lanes point = combine(vertical, top.data(), middle.data(), bottom.data());
          Weight* target = matrix + in / kGroup * kGroup * kBlock + in % kGroup;
          for (int i = 0; i < kBlock; ++i) target[i * kGroup] = static_cast<Weight>(point[i]);
        }
      }
    }
  }
  return packed;
}

template Buffer<float> pack_direct(const Filters&);
template Buffer<int8_t> pack_direct(const Filters&);
template Buffer<float> pack_winograd(const Filters&, const Board&);
template Buffer<int16_t> pack_winograd(const Filters&, const Board&);

}  // namespace polygames::network
