// Views of matrices, and copies between torch's layouts and the kernels' padded ones.
#pragma once

#include <algorithm>
#include <cstddef>

#include "cpp/network/kernels.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {

constexpr int divide_up(int count, int size) { return (count + size - 1) / size; }
constexpr int padded(int channels) { return divide_up(channels, kBlock) * kBlock; }

struct ConstRows : Matrix<const float> {
  ConstRows(const float* data, ptrdiff_t step) : Matrix{data, step} {}

  const float* operator[](ptrdiff_t row) const { return data + row * step; }
};

struct Rows : Matrix<float> {
  Rows() : Matrix{} {}
  Rows(float* data, ptrdiff_t step) : Matrix{data, step} {}

  float* operator[](ptrdiff_t row) const { return data + row * step; }
  operator ConstRows() const { return {data, step}; }
  operator Matrix<const float>() const { return {data, step}; }
};

inline void copy(ConstRows source, int rows, int columns, Rows target) {
  if (source.step == columns && target.step == columns) {
    std::copy_n(source.data, ptrdiff_t{rows} * columns, target.data);
    return;
  }
  for (int row = 0; row < rows; ++row) std::copy_n(source[row], columns, target[row]);
}

// The source is [rows][columns]. Squares of four by four go through registers.
inline void transpose(ConstRows source, int rows, int columns, Rows target) {
  using Four = float __attribute__((vector_size(16), aligned(4), may_alias));
  const int whole_rows = rows / 4 * 4, whole_columns = columns / 4 * 4;
  for (int row = 0; row < whole_rows; row += 4) {
    for (int column = 0; column < whole_columns; column += 4) {
      const auto read = [&](int i) -> Four {
        return *reinterpret_cast<const Four*>(source[row + i] + column);
      };
      const Four a = read(0), b = read(1), c = read(2), d = read(3);
      for (int i = 0; i < 4; ++i) {
        *reinterpret_cast<Four*>(target[column + i] + row) = Four{a[i], b[i], c[i], d[i]};
      }
    }
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = row < whole_rows ? whole_columns : 0; column < columns; ++column) {
      target[column][row] = source[row][column];
    }
  }
}

inline void add_rows(ConstRows source, int rows, ptrdiff_t columns, float* total) {
  for (int row = 0; row < rows; ++row) {
    for (ptrdiff_t column = 0; column < columns; ++column) total[column] += source[row][column];
  }
}

// Adds the other rows to the first, and returns that.
inline const float* sum_into_first(Rows parts, int rows) {
  add_rows({parts[1], parts.step}, rows - 1, parts.step, parts[0]);
  return parts[0];
}

// From [rows][channels] to [rows][padded channels], with zeros.
inline void pad(const float* source, int rows, int channels, float* target) {
  if (channels != padded(channels)) std::fill_n(target, rows * padded(channels), 0.0F);
  copy({source, channels}, rows, channels, {target, padded(channels)});
}

inline void unpad(const float* source, int rows, int channels, float* target) {
  copy({source, padded(channels)}, rows, channels, {target, channels});
}

}  // namespace polygames::network::training
