#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "games/core/bitboard.h"
#include "games/core/grid.h"
#include "games/core/state.h"

namespace polygames::shogi {

// Cell 0 is the first player's near left corner, which USI calls 5e.
inline constexpr Grid kGrid{5, 5};
inline constexpr int kCells = kGrid.cells();
using Cells = Bitboard<1>;

template <class Value>
using ByCell = std::array<Value, kCells>;

inline constexpr Cells kAllCells = Cells::where(kCells, [](int) { return true; });

// The cell as a player sees it from their own side of the board. It is its own inverse.
constexpr int seen_by(Player player, int cell) { return player == 0 ? cell : kCells - 1 - cell; }
constexpr Cells seen_by(Player player, Cells cells) {
  uint32_t bits = __builtin_bswap32(static_cast<uint32_t>(cells.words[0]));
  bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
  bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
  bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
  return player == 0 ? cells : Cells{{bits >> (32 - kCells)}};
}

constexpr Cells far_row(Player player) { return {{player == 0 ? 0x1f00000u : 0x1fu}}; }
constexpr Cells column_cells(int column) { return {{0x108421u << column}}; }

struct Step {
  int right;
  int ahead;
  bool operator==(const Step&) const = default;
};

// Three forwards, two sideways, three backwards, and the knight's two jumps.
inline constexpr std::array<Step, 10> kSteps{
    {{-1, 1}, {0, 1}, {1, 1}, {-1, 0}, {1, 0}, {-1, -1}, {0, -1}, {1, -1}, {-1, 2}, {1, 2}}};
inline constexpr int kLineSteps = 8;

// Sets of steps, a bit for each.
inline constexpr unsigned kForwards = 0b00'000'00'010;
inline constexpr unsigned kDiagonal = 0b00'101'00'101;
inline constexpr unsigned kStraight = 0b00'010'11'010;
inline constexpr unsigned kGoldSteps = 0b00'010'11'111;
inline constexpr unsigned kJumps = 0b11'000'00'000;

// Visits the cells from `origin`, which is left out, to the edge of the board.
template <class Visit>
constexpr void walk(int origin, Step step, Visit visit) {
  int column = kGrid.column(origin) + step.right;
  int row = kGrid.row(origin) + step.ahead;
  for (; kGrid.contains(column, row); column += step.right, row += step.ahead) {
    visit(kGrid.cell(column, row));
  }
}

// The way from one cell to another. Empty unless some step, or a run of one, joins them.
struct Path {
  Cells between;
  Cells beyond;
  int step = 0;  // an index into kSteps
};

inline constexpr ByCell<ByCell<Path>> kPaths = [] {
  ByCell<ByCell<Path>> paths{};
  for (int from = 0; from < kCells; ++from) {
    for (int step = 0; step < std::ssize(kSteps); ++step) {
      Cells passed;
      walk(from, kSteps[step], [&](int to) {
        Path& path = paths[from][to];
        path.step = step;
        if (step >= kLineSteps) return;
        path.between = passed;
        walk(to, kSteps[step], [&](int cell) { path.beyond.set(cell); });
        passed.set(to);
      });
    }
  }
  return paths;
}();

// One side of a piece.
struct Face {
  std::string_view name{};  // in SFEN, for the first player
  int reverse = 0;          // the face on the other side; itself if the piece never turns over
  unsigned steps = 0;
  unsigned slides = 0;
};

// A variant's pieces. Faces are numbered with the kinds that a hand can hold first, the pawn
// leading, then the king, then the reverse sides.
struct PieceSet {
  static constexpr int kPawn = 0;
  static constexpr int kMostKinds = 5;
  static constexpr int kMostFaces = 10;
  static constexpr int kPiecesPerKind = 2;

  enum class Turning : uint8_t {
    kOnFarRow,   // promotion, with the usual limits on pawns
    kEveryMove,  // either face may be dropped, anywhere
  };

  struct Reach {
    Cells cells;  // on an empty board
    Cells slid;   // those of them where another piece would end a slide
  };

  constexpr PieceSet(Turning when, int hand_kinds, std::initializer_list<Face> all)
      : turning(when), kinds(hand_kinds) {
    for (const Face& face : all) {
      for (int cell = 0; cell < kCells; ++cell) {
        for (const Player player : {0, 1}) {
          reach[player][face_count][cell] = reach_of(face, player, cell);
        }
      }
      faces[face_count++] = face;
    }
  }

  constexpr bool promotes() const { return turning == Turning::kOnFarRow; }
  constexpr int king() const { return kinds; }
  constexpr int kind_of(int face) const { return face <= king() ? face : faces[face].reverse; }

  Turning turning;
  int kinds;
  int face_count = 0;
  std::array<Face, kMostFaces> faces{};
  std::array<std::array<ByCell<Reach>, kMostFaces>, 2> reach{};  // by player, face and cell

 private:
  static constexpr Reach reach_of(const Face& face, Player player, int from) {
    Reach result;
    for (int step = 0; step < std::ssize(kSteps); ++step) {
      const bool slides = (face.slides >> step & 1) != 0;
      bool goes_on = slides || (face.steps >> step & 1) != 0;
      walk(seen_by(player, from), kSteps[step], [&](int to) {
        if (goes_on) result.cells.set(seen_by(player, to));
        if (slides) result.slid.set(seen_by(player, to));
        goes_on = slides;
      });
    }
    return result;
  }
};

inline constexpr PieceSet kMinishogiPieces(PieceSet::Turning::kOnFarRow, 5,
                                           {{"P", 6, kForwards},
                                            {"S", 7, kForwards | kDiagonal},
                                            {"G", 2, kGoldSteps},
                                            {"B", 8, 0, kDiagonal},
                                            {"R", 9, 0, kStraight},
                                            {"K", 5, kStraight | kDiagonal},
                                            {"+P", 0, kGoldSteps},
                                            {"+S", 1, kGoldSteps},
                                            {"+B", 3, kStraight, kDiagonal},
                                            {"+R", 4, kDiagonal, kStraight}});

inline constexpr PieceSet kKyotoPieces(PieceSet::Turning::kEveryMove, 4,
                                       {{"P", 5, kForwards},
                                        {"S", 6, kForwards | kDiagonal},
                                        {"G", 7, kGoldSteps},
                                        {"T", 8, kGoldSteps},
                                        {"K", 4, kStraight | kDiagonal},
                                        {"R", 0, 0, kStraight},
                                        {"B", 1, 0, kDiagonal},
                                        {"N", 2, kJumps},
                                        {"L", 3, 0, kForwards}});

}  // namespace polygames::shogi
