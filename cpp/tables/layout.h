// Which rows of a table network a position selects. pypolygames/models/tables.py is the same in
// torch, and table_layout.py designs the layout, which is stored among the weights.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "cpp/network/kernels.h"
#include "cpp/network/weights.h"
#include "games/core/encoder.h"

namespace polygames::tables {

using network::kRowLanes;
using Hash = uint32_t;  // of which the high kHashBits count, since weights travel as floats
using Rise = Hash __attribute__((vector_size(8)));  // of a cell's code, and of its piece
inline constexpr int kHashBits = 24;
inline constexpr int kMostLevel = 64;
inline constexpr int kMoveRows = 4;
// A row's first half are gates, and its second what they let through.
inline constexpr int kGates = kRowLanes / 2;
inline constexpr float kGateBias = 1, kMostGate = 2, kOutputScale = 0.25f;

// Of a table whose index has so many bits.
constexpr uint32_t row_in(Hash hash, int bits) { return hash >> (32 - bits); }

// Throws std::invalid_argument unless it is there. A length of -1 may be any.
const network::Tensor& tensor_of(const network::Weights& weights, const std::string& name,
                                 std::initializer_list<int> shape);

// An input is a plane's whole number, or level, at a cell. A position's hashes are sums over them:
// each cell's code, from all planes; each cell's piece, from some; and each number plane. Then come
// the tuples, which select rows. The first of those are each one hash, with the way to it from an
// anchor, such as a king. The others are sums over several.
struct Layout {
  Layout(const network::Weights& weights, const EncoderInfo& encoder);

  int board_planes() const { return planes.bit_planes + planes.field_planes; }
  int inputs() const { return board_planes() * planes.cells() + planes.number_planes; }
  int plane_of(int input) const {
    const int board = board_planes() * planes.cells();
    return input < board ? input / planes.cells() : board_planes() + input - board;
  }
  int first_tuple() const { return 2 * planes.cells() + planes.number_planes; }
  uint32_t row_of(Hash hash) const { return row_in(hash, row_bits); }

  size_t move_rows() const { return kMoveRows + anchors.size(); }

  // Those that a logit is the sum of, beside its bias. They are chosen by the code of its cell; by
  // the first piece on its ray, which as a rule is the one that moves; and by where each anchor is.
  template <class Visit>
  void for_each_move_row(Logit logit, const Hash* hashes, std::span<const Hash> stands,
                         Visit visit) const {
    const uint32_t* ray = &move_rays[logit * ray_length];
    const Hash* const pieces = hashes + planes.cells();
    const Hash target = hashes[ray[0]];
    const uint32_t* origin = ray + 1;
    while (pieces[*origin] == 0 && origin + 1 < ray + ray_length) ++origin;
    const Hash mover = pieces[*origin];
    const Hash* salt = &move_salts[logit * (kMoveRows + stands.size())];
    const auto select = [&](Hash hash) { visit(row_in(hash + *salt++, move_bits)); };
    for (const Hash hash : {target + mover, target, hashes[*origin], mover}) select(hash);
    for (const Hash stand : stands) select(mover + stand);
  }

  struct Term {
    uint32_t place;  // among the hashes
    Hash key;
  };

  PlaneShape planes;
  int row_bits, move_bits;
  std::vector<float> scales;  // by plane: the levels in a unit
  std::vector<Hash> code_keys, piece_keys;
  std::vector<Rise> signed_keys;  // for each bit plane: as a bit is set, and as it is cleared
  std::vector<uint32_t> anchors;  // bit planes, of one piece each
  // For each anchor, and each cell that it may stand on: so many hashes, and what each is given.
  size_t reach = 0;
  std::vector<Term> surroundings;
  std::vector<Hash> anchor_keys;   // likewise, what it adds to the hash of its row of each move
  std::vector<Hash> first_hashes;  // of clear planes
  // The tuples that read each of the other hashes, with its factor in them.
  std::vector<Term> readers;
  std::vector<uint32_t> first_readers;  // of each hash, and then their end
  size_t ray_length;
  std::vector<uint32_t> move_rays;  // for each logit: its cell, and those that it may come from
  std::vector<Hash> move_salts;
};

// The hashes of the planes that it was last shown. It works only where those differ.
class Hashes {
 public:
  explicit Hashes(const Layout& layout)
      : layout_(layout),
        words_(Planes(layout.planes).words().size()),
        floats_(layout.planes.floats()),
        hashes_(layout.first_hashes) {}

  template <class Visit>
  void for_each_move_row(Logit logit, Visit visit) const {
    layout_.for_each_move_row(logit, hashes_.data(), stands_, visit);
  }
  std::span<const Hash> tuples() const { return std::span(hashes_).subspan(layout_.first_tuple()); }

  void clear() {
    std::ranges::fill(words_, 0);
    std::ranges::fill(floats_, 0.0f);
    hashes_ = layout_.first_hashes;
  }

  // It tells `changes` of each: bit(input, is_cleared), level(input, rise) and tuple(old, new).
  // That is passed and returned by value, so that it may stay in registers.
  template <class Changes>
  Changes show(const Planes& planes, Changes changes) {
    for (int word = 0; 64 * word < layout_.planes.cells(); ++word) show_bits(planes, word, changes);
    const int cells = layout_.planes.cells(), numbers = layout_.planes.number_planes;
    const float* value = planes.floats().data();
    float* last = floats_.data();
    for (int i = 0, plane = layout_.board_planes(); i < numbers; ++i) {
      if (const int rise = rise_to(*value++, plane + i, *last++)) {
        changes.level(plane * cells + i, rise);
        add(2 * cells + i, rise * layout_.code_keys[plane + i], changes);
      }
    }
    for (int cell = 0; cell < cells && layout_.planes.field_planes > 0; ++cell) {
      Hash code = 0, piece = 0;
      for (int plane = layout_.planes.bit_planes; plane < layout_.board_planes(); ++plane) {
        const int rise = rise_to(*value++, plane, *last++);
        if (rise != 0) changes.level(plane * cells + cell, rise);
        code += rise * layout_.code_keys[plane];
        piece += rise * layout_.piece_keys[plane];
      }
      if (code != 0) add(cell, code, changes);
      if (piece != 0) add(cells + cell, piece, changes);
    }
    show_surroundings(planes, changes);
    return changes;
  }

 private:
  template <class Changes>
  void show_surroundings(const Planes& planes, Changes& changes) {
    const size_t cells = layout_.planes.cells(), reach = layout_.reach;
    Hash* const hashes = hashes_.data();
    Hash* tuple = hashes + layout_.first_tuple();
    for (size_t anchor = 0; anchor < layout_.anchors.size(); ++anchor) {
      const size_t at =
          anchor * cells + planes.first_cell(static_cast<int>(layout_.anchors[anchor]));
      stands_[anchor] = layout_.anchor_keys[at];
      for (const auto [place, key] : std::span(layout_.surroundings).subspan(at * reach, reach)) {
        const Hash hash = hashes[place] + key;
        changes.tuple(std::exchange(*tuple++, hash), hash);
      }
    }
  }

  // In passes with few branches, as no processor can foresee which bits have flipped.
  template <class Changes>
  void show_bits(const Planes& planes, int word, Changes& changes) {
    const size_t cells = layout_.planes.cells(), stride = (cells + 63) / 64, first = 64 * word;
    const uint64_t* const now = planes.words().data() + word;
    uint64_t changed = 0, moved = 0;
    Flips* last_flips = flips_.data();
    for (size_t plane = 0, count = layout_.planes.bit_planes; plane < count; ++plane) {
      const uint64_t bits = now[plane * stride];
      const uint64_t flipped = bits ^ std::exchange(words_[plane * stride + word], bits);
      changed |= flipped;
      moved |= layout_.piece_keys[plane] != 0 ? flipped : 0;
      *last_flips = {flipped, 64 * plane};
      last_flips += flipped != 0;
    }
    uint32_t* last_bit = bits_.data();
    for (auto [flipped, base] : std::span(flips_.data(), last_flips)) {
      uint32_t* next = std::exchange(last_bit, last_bit + std::popcount(flipped));
      do {
#pragma GCC unroll 8
        for (int i = 0; i < kBitsAtOnce; ++i, flipped &= flipped - 1) {
          *next++ = base + std::countr_zero(flipped | uint64_t{1} << 63);
        }
      } while (flipped != 0);
    }
    const Rise* const keys = layout_.signed_keys.data();
    for (const uint32_t own : std::span(bits_.data(), last_bit)) {
      const size_t plane = own / 64, bit = own % 64;
      const bool is_cleared = (~now[plane * stride] >> bit & 1) != 0;
      changes.bit(plane * cells + first + bit, is_cleared);
      rises_[bit] += keys[2 * plane + is_cleared];
    }
    for (; moved != 0; moved &= moved - 1) {
      const int bit = std::countr_zero(moved);
      add(cells + first + bit, rises_[bit][1], changes);
    }
    for (; changed != 0; changed &= changed - 1) {
      const int bit = std::countr_zero(changed);
      add(first + bit, std::exchange(rises_[bit], Rise{})[0], changes);
    }
  }

  int rise_to(float value, int plane, float& last) const {
    const auto level_of = [&](float own) {
      const float limit = kMostLevel;
      return static_cast<int>(std::lrint(std::clamp(own * layout_.scales[plane], -limit, limit)));
    };
    return value == last ? 0 : level_of(value) - level_of(std::exchange(last, value));
  }

  template <class Changes>
  void add(size_t place, Hash rise, Changes& changes) {
    hashes_[place] += rise;
    const Layout::Term* const end = layout_.readers.data() + layout_.first_readers[place + 1];
    for (auto* own = layout_.readers.data() + layout_.first_readers[place]; own != end; ++own) {
      const Hash before = hashes_[own->place];
      changes.tuple(before, hashes_[own->place] = before + own->key * rise);
    }
  }

  const Layout& layout_;
  std::vector<uint64_t> words_;
  std::vector<float> floats_;
  std::vector<Hash> hashes_;
  std::vector<Hash> stands_ = std::vector<Hash>(layout_.anchors.size());
  // For one word of each plane.
  struct Flips {
    uint64_t bits;
    size_t base;  // 64 times the plane
  };
  static constexpr int kBitsAtOnce = 6;
  std::vector<Flips> flips_ = std::vector<Flips>(layout_.planes.bit_planes + 1);
  std::vector<uint32_t> bits_ = std::vector<uint32_t>(64 * flips_.size());
  Rise rises_[64]{};
};

}  // namespace polygames::tables
