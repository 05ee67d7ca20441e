#include "cpp/network/stem.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace polygames::network {
namespace {

// One more plane in a group doubles its table, which every weight push fills.
constexpr int kMostGroupPlanes = 7;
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
      groups_((shape.bit_planes + kMostGroupPlanes - 1) / kMostGroupPlanes),
      group_planes_(groups_ == 0 ? 0 : (shape.bit_planes + groups_ - 1) / groups_) {
  const size_t table_size = (static_cast<size_t>(groups_) << group_planes_) * 9 * outputs_;
  if (shape.field_planes > 0 || board_.cells == 1 || table_size * sizeof(float) > kMostTableBytes) {
    convolution_.emplace(std::move(filters), board_, kernels);
    return;
  }
  table_.resize(table_size);
  tabulate_bits(filters);
  tabulate_numbers(filters);
  for (int row = 1; row <= board_.height; ++row) {
    for (int column = 1; column <= board_.width; ++column) {
      bordered_cells_.push_back(row * (board_.width + 2) + column);
    }
  }
}

// Each entry is an earlier one, plus the weights of its highest bit's plane.
void Stem::tabulate_bits(const Filters& filters) {
  const int entry_size = 9 * outputs_;
  for (int plane = 0; plane < shape_.bit_planes; ++plane) {
    const int bit = 1 << plane % group_planes_;
    float* const group = &table_[(plane / group_planes_ << group_planes_) * entry_size];
    float* const alone = group + bit * entry_size;
    for (int tap = 0; tap < 9; ++tap) {
      for (int out = 0; out < outputs_; ++out) {
        alone[dense_index(tap, out, 9)] = filters.row(tap, plane)[out];
      }
    }
    for (int lower = 1; lower < bit; ++lower) {
      std::transform(alone, alone + entry_size, group + lower * entry_size,
                     alone + lower * entry_size, std::plus());
    }
  }
}

void Stem::tabulate_numbers(const Filters& filters) {
  const int numbers = shape_.number_planes;
  number_weights_.resize(numbers * 9 * outputs_);
  for (int part = 0; part < 9; ++part) {
    number_bias_.insert(number_bias_.end(), filters.bias.begin(), filters.bias.end());
    for (int tap = 0; tap < 9; ++tap) {
      if (!on_board(tap / 3, part / 3, board_.height)) continue;
      if (!on_board(tap % 3, part % 3, board_.width)) continue;
      for (int number = 0; number < numbers; ++number) {
        const float* weights = filters.row(tap, shape_.bit_planes + number);
        for (int out = 0; out < outputs_; ++out) {
          number_weights_[dense_index(number, part * outputs_ + out, numbers)] += weights[out];
        }
      }
    }
  }
}

void Stem::apply(const Planes& planes, const Epilogue& epilogue, const Scratch& scratch,
                 Workspace& workspace) const {
  if (convolution_) {
    expand(planes, workspace.floats);
    convolution_->apply(workspace.floats.data(), epilogue, scratch);
    return;
  }
  select_entries(planes, workspace.entries);
  workspace.floats.resize(9 * outputs_);
  kernels_.dense(shape_.number_planes, 9 * outputs_, number_weights_.data(), number_bias_.data(),
                 planes.numbers().data(), workspace.floats.data());
  kernels_.look_up({board_, groups_, outputs_, table_.data(), workspace.entries.data(),
                    workspace.floats.data(), epilogue, scratch});
}

void Stem::select_entries(const Planes& planes, std::vector<int>& entries) const {
  const int bordered_size = (board_.width + 2) * (board_.height + 2);
  const int entry_size = 9 * outputs_;
  entries.resize(groups_ * bordered_size);
  for (int group = 0; group < groups_; ++group) {
    int* const cells = &entries[group * bordered_size];
    std::fill_n(cells, bordered_size, (group << group_planes_) * entry_size);
    const int first = group * group_planes_;
    for (int plane = first; plane < std::min(first + group_planes_, shape_.bit_planes); ++plane) {
      const int step = entry_size << (plane - first);
      planes.for_each(plane, [&](int cell) { cells[bordered_cells_[cell]] += step; });
    }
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
