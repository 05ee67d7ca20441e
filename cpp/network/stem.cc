#include "cpp/network/stem.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace polygames::network {
namespace {

// One more plane in a group doubles its table, which every weight push fills.
constexpr int kLeastGroupPlanes = 6;
constexpr size_t kMostTableBytes = 4 << 20;

// Whether a row of the window is on the board, for a cell in the board's first, middle or last
// rows, numbered from 0. Likewise for columns.
bool on_board(int window_row, int part, int length) {
  if (window_row == 1) return true;
  return length > 1 && window_row != part;
}

}  // namespace

Stem::Stem(Filters filters, const PlaneShape& shape, const Kernels& kernels)
    : shape_(shape),
      board_(tiled_board(shape.width, shape.height)),
      kernels_(kernels),
      outputs_(filters.outputs),
      filters_(std::move(filters)),
      steps_(outputs_) {
  size_t bytes = SIZE_MAX;
  for (int most = kPlanesInCode; most >= kLeastGroupPlanes && bytes > kMostTableBytes; --most) {
    groups_ = (shape.bit_planes + most - 1) / most;
    group_planes_ = groups_ == 0 ? 0 : (shape.bit_planes + groups_ - 1) / groups_;
    bytes = (sizeof(float) << group_planes_) * groups_ * 9 * outputs_;
  }
  if (shape.field_planes > 0 || board_.cells == 1 || bytes > kMostTableBytes) {
    convolution_.emplace(std::move(filters_), board_, kernels);
    return;
  }
  float_table_ = tabulate_bits<float>([](float weight, int /*out*/) { return weight; });
  tabulate_numbers();
  for (int row = 1; row <= board_.height; ++row) {
    for (int column = 1; column <= board_.width; ++column) {
      bordered_cells_.push_back(row * (board_.width + 2) + column);
    }
  }
}

// An output's step is the least at which no sum of its weights can overflow.
void Stem::quantize() {
  if (convolution_) return;
  std::vector<float> positive(outputs_), negative(outputs_);
  for (int row = 0; row < 9 * shape_.bit_planes; ++row) {
    const float* weights = filters_.row(row % 9, row / 9);
    for (int out = 0; out < outputs_; ++out) {
      positive[out] += std::max(weights[out], 0.0f);
      negative[out] -= std::min(weights[out], 0.0f);
    }
  }
  const auto limit = static_cast<float>(INT16_MAX - 9 * shape_.bit_planes);  // for rounding
  for (int out = 0; out < outputs_; ++out) {
    steps_[out] = std::max({positive[out], negative[out], 1e-20f}) / limit;
  }
  short_table_ = tabulate_bits<int16_t>([&](float weight, int out) {
    return static_cast<int16_t>(std::lrint(weight / steps_[out]));
  });
}

// Each entry is an earlier one, plus the weights of its highest bit's plane.
template <class Number, class Convert>
Buffer<Number> Stem::tabulate_bits(Convert convert) const {
  const int entry_size = 9 * outputs_;
  Buffer<Number> table((groups_ << group_planes_) * entry_size);
  for (int plane = 0; plane < shape_.bit_planes; ++plane) {
    const int bit = 1 << plane % group_planes_;
    Number* const group = &table[(plane / group_planes_ << group_planes_) * entry_size];
    Number* const alone = group + bit * entry_size;
    for (int tap = 0; tap < 9; ++tap) {
      for (int out = 0; out < outputs_; ++out) {
        alone[tap * outputs_ + out] = convert(filters_.row(tap, plane)[out], out);
      }
    }
    for (int lower = 1; lower < bit; ++lower) {
      std::transform(alone, alone + entry_size, group + lower * entry_size,
                     alone + lower * entry_size, std::plus<Number>());
    }
  }
  return table;
}

void Stem::tabulate_numbers() {
  const int numbers = shape_.number_planes;
  number_weights_.resize(numbers * 9 * outputs_);
  for (int part = 0; part < 9; ++part) {
    number_bias_.insert(number_bias_.end(), filters_.bias.begin(), filters_.bias.end());
    for (int tap = 0; tap < 9; ++tap) {
      if (!on_board(tap / 3, part / 3, board_.height)) continue;
      if (!on_board(tap % 3, part % 3, board_.width)) continue;
      for (int number = 0; number < numbers; ++number) {
        const float* weights = filters_.row(tap, shape_.bit_planes + number);
        for (int out = 0; out < outputs_; ++out) {
          number_weights_[dense_index(number, part * outputs_ + out, numbers)] += weights[out];
        }
      }
    }
  }
}

void Stem::apply(const Planes& planes, Precision precision, const Epilogue& epilogue,
                 const Scratch& scratch, Workspace& workspace) const {
  if (convolution_) {
    expand(planes, workspace.floats);
    convolution_->apply(workspace.floats.data(), epilogue, scratch);
    return;
  }
  select_entries(planes, workspace.entries);
  workspace.floats.resize(9 * outputs_);
  kernels_.dense(shape_.number_planes, 9 * outputs_, number_weights_.data(), number_bias_.data(),
                 planes.numbers().data(), workspace.floats.data());
  const auto look_up = [&](auto kernel, const auto& table) {
    kernel({board_, groups_, outputs_, table.data(), steps_.data(), workspace.entries.data(),
            workspace.floats.data(), epilogue, scratch});
  };
  precision == Precision::kInt8 ? look_up(kernels_.look_up_shorts, short_table_)
                                : look_up(kernels_.look_up_floats, float_table_);
}

void Stem::select_entries(const Planes& planes, std::vector<int>& entries) const {
  const int bordered_size = (board_.width + 2) * (board_.height + 2);
  const int entry_size = 9 * outputs_;
  // The border stays at the first entry, which is all zeros.
  entries.resize(groups_ * bordered_size);
  const int* const places = bordered_cells_.data();
  for (int group = 0; group < groups_; ++group) {
    int* const cells = &entries[group * bordered_size];
    const int first = group * group_planes_, first_entry = group << group_planes_;
    planes.for_each_code(
        first, std::min(group_planes_, shape_.bit_planes - first),
        [=](int cell, int code) { cells[places[cell]] = (first_entry + code) * entry_size; });
  }
}

void Stem::expand(const Planes& planes, Buffer<float>& floats) const {
  const int cells = board_.cells;
  floats.assign(padded(shape_.channels()) * cells, 0);
  for (int plane = 0; plane < shape_.bit_planes; ++plane) {
    planes.for_each(plane, [&](int cell) { floats[activation_index(cell, plane, cells)] = 1; });
  }
  for (int cell = 0; cell < cells; ++cell) {
    int channel = shape_.bit_planes;
    const auto fields = planes.fields().subspan(cell * shape_.field_planes, shape_.field_planes);
    for (const float field : fields) floats[activation_index(cell, channel++, cells)] = field;
    for (const float number : planes.numbers()) {
      floats[activation_index(cell, channel++, cells)] = number;
    }
  }
}

}  // namespace polygames::network
