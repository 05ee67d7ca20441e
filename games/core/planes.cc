#include "games/core/planes.h"

#include <cstring>

#include "games/core/hash.h"

namespace polygames {

static_assert(std::endian::native == std::endian::little, "stored formats are little-endian");

void Planes::assign_permuted(const Planes& source, std::span<const int> destination,
                             std::span<const int> field_destination,
                             std::span<const int> bit_destination) {
  thread_local std::vector<CellCodes> room;
  room.assign(words_per_plane_, {});
  const std::span moved(room);
  for (int first = 0; first < shape_.bit_planes; first += kPlanesInCode) {
    const int planes = std::min(shape_.bit_planes - first, kPlanesInCode);
    source.for_each_code(first, planes, [=](int cell, uint8_t code) {
      const unsigned image = destination[cell];
      moved[image / 64][image % 64] = code;
    });
    for (int i = 0; i < words_per_plane_; ++i) {
      const PlaneWords words = words_of(moved[i]);
      for (int plane = first; plane < first + planes; ++plane) {
        const int image = bit_destination.empty() ? plane : bit_destination[plane];
        words_[image * words_per_plane_ + i] = words[plane - first];
      }
    }
  }
  std::ranges::copy(source.numbers(), floats_.begin());
  const int fields = shape_.field_planes;
  for (int cell = 0; fields > 0 && cell < shape_.cells(); ++cell) {
    for (int plane = 0; plane < fields; ++plane) {
      set_field(field_destination.empty() ? plane : field_destination[plane], destination[cell],
                source.fields()[cell * fields + plane]);
    }
  }
}

void Planes::set_all(const Planes& other, const PlaneShape& after) {
  std::ranges::copy(other.words_, words_.begin() + after.bit_planes * words_per_plane_);
  std::ranges::copy(other.numbers(), floats_.begin() + after.number_planes);
  const int count = other.shape_.field_planes;
  for (int i = 0; const float value : other.fields()) {
    set_field(after.field_planes + i % count, i / count, value);
    ++i;
  }
}

uint64_t Planes::hash() const {
  uint64_t hash = 0;
  for_each_value([&](int plane, int cell, float value) {
    hash = combine(hash, hash_of(plane, cell, std::bit_cast<uint32_t>(value)));
  });
  return mix(hash);
}

void Planes::expand(float* out) const {
  const int channels = shape_.channels();
  std::fill_n(out, shape_.cells() * channels, 0.0f);
  for (int plane = 0; plane < shape_.bit_planes; ++plane) {
    for_each(plane, [&](int cell) { out[cell * channels + plane] = 1; });
  }
  const int field_planes = shape_.field_planes;
  for (int cell = 0; field_planes > 0 && cell < shape_.cells(); ++cell) {
    std::copy_n(&fields()[cell * field_planes], field_planes,
                &out[cell * channels + shape_.bit_planes]);
  }
  for (int i = 0; i < shape_.number_planes; ++i) {
    for (int cell = 0; cell < shape_.cells(); ++cell) {
      out[cell * channels + shape_.bit_planes + field_planes + i] = floats_[i];
    }
  }
}

void Planes::pack(uint8_t* out) const {
  const int bytes = shape_.bytes_per_plane();
  for (int plane = 0; plane < shape_.bit_planes; ++plane, out += bytes) {
    std::memcpy(out, &words_[plane * words_per_plane_], bytes);
  }
  if (!floats_.empty()) std::memcpy(out, floats_.data(), floats_.size() * sizeof(float));
}

void Planes::unpack(const uint8_t* packed) {
  const int bytes = shape_.bytes_per_plane();
  const int spare_bits = 64 * words_per_plane_ - shape_.cells();
  for (int plane = 0; plane < shape_.bit_planes; ++plane, packed += bytes) {
    uint64_t* words = &words_[plane * words_per_plane_];
    std::memcpy(words, packed, bytes);
    // Packed planes come from files too: a stray bit must not name a cell off the board.
    words[words_per_plane_ - 1] &= ~uint64_t{0} >> spare_bits;
  }
  if (!floats_.empty()) std::memcpy(floats_.data(), packed, floats_.size() * sizeof(float));
}

}  // namespace polygames
