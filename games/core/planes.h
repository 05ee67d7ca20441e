#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "games/core/bitboard.h"
#include "games/core/cell_codes.h"

namespace polygames {

// The shape of a network's input. A cell's index is row * width + column.
struct PlaneShape {
  int width = 0;
  int height = 0;
  int bit_planes = 0;     // a bit for each cell
  int number_planes = 0;  // one number, of about -1 to 1, for the whole board
  int field_planes = 0;   // such a number for each cell

  int cells() const { return width * height; }
  int channels() const { return bit_planes + field_planes + number_planes; }
  int floats() const { return field_planes * cells() + number_planes; }
  int bytes_per_plane() const { return (cells() + 7) / 8; }
  size_t packed_bytes() const {
    return static_cast<size_t>(bit_planes) * bytes_per_plane() + floats() * sizeof(float);
  }
  // With so many times the planes of each kind.
  PlaneShape times(int count) const {
    return {width, height, count * bit_planes, count * number_planes, count * field_planes};
  }
  bool operator==(const PlaneShape&) const = default;
};

// What a network sees of a position.
class Planes {
 public:
  explicit Planes(const PlaneShape& shape = {})
      : shape_(shape),
        words_per_plane_((shape.cells() + 63) / 64),
        words_(static_cast<size_t>(words_per_plane_) * shape.bit_planes),
        floats_(shape.floats()) {}

  const PlaneShape& shape() const { return shape_; }

  void set(int plane, int cell) {
    words_[plane * words_per_plane_ + cell / 64] |= uint64_t{1} << (cell % 64);
  }
  // For a bitboard that numbers its cells as the planes do.
  template <int Words>
  void set(int plane, const Bitboard<Words>& cells) {
    std::copy_n(cells.words.begin(), std::min(Words, words_per_plane_),
                words_.begin() + plane * words_per_plane_);
  }
  void set_number(int index, float value) { floats_[index] = value; }
  void set_field(int plane, int cell, float value) {
    floats_[shape_.number_planes + cell * shape_.field_planes + plane] = value;
  }

  void clear() {
    std::ranges::fill(words_, 0);
    std::ranges::fill(floats_, 0.0f);
  }

  // Each bit plane in whole words.
  std::span<const uint64_t> words() const { return words_; }
  int words_per_plane() const { return words_per_plane_; }
  std::span<const float> floats() const { return floats_; }
  std::span<const float> numbers() const { return floats().first(shape_.number_planes); }
  // Cells x field planes.
  std::span<const float> fields() const { return floats().subspan(shape_.number_planes); }

  // The lowest that is set in a plane, or else 0.
  int first_cell(int plane) const {
    for (int i = 0; i < words_per_plane_; ++i) {
      if (const uint64_t word = words_[plane * words_per_plane_ + i]) {
        return 64 * i + std::countr_zero(word);
      }
    }
    return 0;
  }

  // Calls `visit(cell)` for each bit that is set in a plane.
  template <class Visit>
  void for_each(int plane, Visit visit) const {
    for (int i = 0; i < words_per_plane_; ++i) {
      for (uint64_t word = words_[plane * words_per_plane_ + i]; word != 0; word &= word - 1) {
        visit(64 * i + std::countr_zero(word));
      }
    }
  }

  // Calls `visit(cell, code)` for every cell, with its bits in up to kPlanesInCode planes.
  template <class Visit>
  void for_each_code(int first_plane, int planes, Visit visit) const {
    for (int i = 0, cells = shape_.cells(); i < words_per_plane_; ++i, cells -= 64) {
      const uint64_t* word = &words_[first_plane * words_per_plane_ + i];
      PlaneWords words;
      for (int p = 0; p < kPlanesInCode; ++p)
        words[p] = p < planes ? word[p * words_per_plane_] : 0;
      const CellCodes codes = codes_of(words);
      for (int cell = 0; cell < std::min(cells, 64); ++cell) visit(64 * i + cell, codes[cell]);
    }
  }

  // Calls `visit(plane, cell, value)` for all that is not zero. Planes count as expand() has them,
  // and a number has the cell 0.
  template <class Visit>
  void for_each_value(Visit visit) const {
    for (int plane = 0; plane < shape_.bit_planes; ++plane) {
      for_each(plane, [&](int cell) { visit(plane, cell, 1.0f); });
    }
    const int count = shape_.field_planes;
    for (int i = 0; const float value : fields()) {
      if (value != 0) visit(shape_.bit_planes + i % count, i / count, value);
      ++i;
    }
    for (int plane = shape_.bit_planes + count; const float value : numbers()) {
      if (value != 0) visit(plane, 0, value);
      ++plane;
    }
  }
  // Of planes that are at least as many of each kind: sets `other`'s, after so many of each.
  void set_all(const Planes& other, const PlaneShape& after);
  uint64_t hash() const;

  // Becomes `source` with each cell c moved to `destination[c]` and, if any are given, each field
  // plane f to `field_destination[f]`, and each bit plane likewise.
  void assign_permuted(const Planes& source, std::span<const int> destination,
                       std::span<const int> field_destination = {},
                       std::span<const int> bit_destination = {});

  // Writes cells x channels floats, in the order bits, fields, numbers.
  void expand(float* out) const;

  // The packed form: each bit plane in whole bytes, lowest cell first, then floats().
  void pack(uint8_t* out) const;
  void unpack(const uint8_t* packed);

  bool operator==(const Planes&) const = default;

 private:
  PlaneShape shape_;
  int words_per_plane_;
  std::vector<uint64_t> words_;
  std::vector<float> floats_;
};

}  // namespace polygames
