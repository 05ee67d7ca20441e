// The transforms of Winograd's F(m, 3) (Lavin and Gray, 2016), for any m up to kLongestTile.
//
// Each matrix evaluates a polynomial at m + 2 points: pairs +x and -x, then 0, and then infinity if
// one more is needed. The two rows of a pair differ only in the signs of their odd columns, so they
// share their products.
#pragma once

#include "cpp/network/simd/vectors.h"
#include "cpp/network/training/kernels.h"

namespace polygames::network::training {
namespace {

constexpr int kMostPoints = kLongestTile + kTaps - 1;

// The x of each pair, by the tile's length. They are near tan(k pi / points) ^ 0.8, which spreads
// them evenly between 0 and infinity and so keeps the rounding errors small.
constexpr double kPairs[kLongestTile][kMostPoints / 2] = {
    {1},
    {1},
    {0.75, 2.5},
    {0.625, 1.5},
    {0.5625, 1.25, 3.25},
    {0.5, 1, 2},
    {0.4375, 0.875, 1.5, 4},
    {0.40625, 0.75, 1.3125, 2.5},
    {0.375, 0.6875, 1.125, 1.875, 4.75},
};

struct Polynomial {
  double terms[kMostPoints] = {1};  // from the constant up

  // Multiplies by x ^ power + constant.
  consteval void multiply(int power, double constant) {
    for (int k = kMostPoints - 1; k >= 0; --k) {
      terms[k] = terms[k] * constant + (k >= power ? terms[k - power] : 0);
    }
  }

  consteval double at(double x) const {
    double value = 0;
    for (int k = kMostPoints - 1; k >= 0; --k) value = value * x + terms[k];
    return value;
  }
};

// B', G or A. The row of each -x is left empty.
struct Coefficients {
  int points, pairs, cells;
  float at[kMostPoints][kMostPoints];
};

// The monic polynomial that is zero at every finite point but the given one.
consteval Polynomial zero_at_others(int tile, int point) {
  const int pairs = (tile + 1) / 2;
  Polynomial product;
  for (int pair = 0; pair < pairs; ++pair) {
    const double x = kPairs[tile - 1][pair];
    if (point == 2 * pair) {
      product.multiply(1, x);
    } else {
      product.multiply(2, -x * x);
    }
  }
  if (point != 2 * pairs) product.multiply(1, 0);
  return product;
}

consteval Coefficients coefficients(Operand operand, int tile) {
  const int points = tile + kTaps - 1, pairs = (tile + 1) / 2;
  const int cells = operand == Operand::kInput    ? points
                    : operand == Operand::kFilter ? kTaps
                                                  : tile;
  Coefficients matrix{points, pairs, cells, {}};
  for (int point = 0; point < points; point += point < 2 * pairs ? 2 : 1) {
    const Polynomial basis = zero_at_others(tile, point);
    float* row = matrix.at[point];
    if (operand == Operand::kInput) {
      for (int k = 0; k < cells; ++k) row[k] = static_cast<float>(basis.terms[k]);
    } else if (point > 2 * pairs) {
      row[cells - 1] = 1;  // infinity
    } else {
      // Lagrange's denominators go with the filter, which is transformed least often.
      const double x = point < 2 * pairs ? kPairs[tile - 1][point / 2] : 0;
      double power = operand == Operand::kFilter ? 1 / basis.at(x) : 1;
      for (int k = 0; k < cells; ++k, power *= x) row[k] = static_cast<float>(power);
    }
  }
  return matrix;
}

// A tile that is kWhole is exactly a side of the board, so its halo is known to be zero.
template <Operand kOperand, int kTile, bool kWhole>
struct Tile {
  static constexpr Coefficients kMatrix = coefficients(kOperand, kTile);
  static constexpr int kPoints = kMatrix.points, kPaired = 2 * kMatrix.pairs;
  static constexpr int kCells = kMatrix.cells;
  // An input tile reaches this far into its neighbours.
  static constexpr int kHalo = kOperand == Operand::kInput ? 1 : 0;
  // The cells that may be on the board.
  static constexpr int kFirst = kWhole ? kHalo : 0, kEnd = kCells - kFirst;

  // Unlike +0, the compiler may drop -0 from a sum.
  static Floats empty_sum() { return -Floats{}; }

  static void add(Floats& sum, float coefficient, Floats term) {
    if (coefficient != 0) sum += coefficient * term;
  }

  static void evaluate(const Floats* cells, float* points, ptrdiff_t step) {
    UNROLL for (int p = 0; p < kPaired; p += 2) {
      Floats sums[2] = {empty_sum(), empty_sum()};  // of the even and the odd columns
      UNROLL for (int k = kFirst; k < kEnd; ++k) add(sums[k % 2], kMatrix.at[p][k], cells[k]);
      store(points + p * step, sums[0] + sums[1]);
      store(points + (p + 1) * step, sums[0] - sums[1]);
    }
    UNROLL for (int p = kPaired; p < kPoints; ++p) {
      Floats sum = empty_sum();
      UNROLL for (int k = kFirst; k < kEnd; ++k) add(sum, kMatrix.at[p][k], cells[k]);
      store(points + p * step, sum);
    }
  }

  static void combine(const float* points, ptrdiff_t step, Floats* cells) {
    UNROLL for (int k = kFirst; k < kEnd; ++k) cells[k] = empty_sum();
    UNROLL for (int p = kPaired; p < kPoints; ++p) {
      const auto point = load<Floats>(points + p * step);
      UNROLL for (int k = kFirst; k < kEnd; ++k) add(cells[k], kMatrix.at[p][k], point);
    }
    UNROLL for (int p = 0; p < kPaired; p += 2) {
      const auto plus = load<Floats>(points + p * step);
      const auto minus = load<Floats>(points + (p + 1) * step);
      const Floats terms[2] = {plus + minus, plus - minus};
      UNROLL for (int k = kFirst; k < kEnd; ++k) add(cells[k], kMatrix.at[p][k], terms[k % 2]);
    }
  }

  // Calls visit(offset among the cells, offset among the points) for each vector of each line. It
  // is one loop, as runs are too short to pay for setting up an inner one.
  template <class Visit>
  static void for_each_vector(const Transform& task, Visit visit) {
    const ptrdiff_t cell_gap = task.cell_line_step - task.run;
    const ptrdiff_t point_gap = task.point_line_step - task.run;
    const ptrdiff_t end = task.lines * task.cell_line_step;
    for (ptrdiff_t cell = 0, point = 0, run = task.run, left = run; cell < end;) {
      visit(cell, point);
      cell += kLanes, point += kLanes, left -= kLanes;
      if (left == 0) cell += cell_gap, point += point_gap, left = run;
    }
  }

  static int tiles(const Transform& task) { return kWhole ? 1 : task.axis.tiles; }

  // Where the tile's cell k is, or else `outside`.
  template <class Number>
  static Number* locate(const Transform& task, Number* line, int tile, int k, Number* outside) {
    const int cell = tile * kTile + k - kHalo;
    const bool inside = kWhole || (cell >= 0 && cell < task.axis.length);
    return inside ? line + cell * task.cell_step : outside;
  }

  [[gnu::flatten, gnu::noinline]] static void to_points(const Transform& task, const float* source,
                                                        float* target) {
    const ptrdiff_t step = task.point_step;
    for (int tile = 0; tile < tiles(task); ++tile, target += task.tile_step) {
      const float* places[kCells];
      UNROLL for (int k = kFirst; k < kEnd; ++k) places[k] =
          locate(task, source, tile, k, task.zeros);
      for_each_vector(task, [&](ptrdiff_t cell, ptrdiff_t point) {
        Floats cells[kCells];
        UNROLL for (int k = kFirst; k < kEnd; ++k) cells[k] = load<Floats>(places[k] + cell);
        evaluate(cells, target + point, step);
      });
    }
  }

  [[gnu::flatten, gnu::noinline]] static void to_cells(const Transform& task, const float* source,
                                                       float* target) {
    const ptrdiff_t step = task.point_step;
    for (int tile = 0; tile < tiles(task); ++tile, source += task.tile_step) {
      float* places[kCells];
      UNROLL for (int k = kFirst; k < kEnd; ++k) places[k] =
          locate(task, target, tile, k, task.sink);
      for_each_vector(task, [&](ptrdiff_t cell, ptrdiff_t point) {
        Floats cells[kCells];
        combine(source + point, step, cells);
        if (tile > 0) {  // it overlaps the one before
          UNROLL for (int k = 0; k < 2 * kHalo; ++k) cells[k] += load<Floats>(places[k] + cell);
        }
        UNROLL for (int k = kFirst; k < kEnd; ++k) store(places[k] + cell, cells[k]);
      });
    }
  }
};

// Calls use(Tile<...>()) with the one that fits the task.
template <int kTile = kLongestTile, class Use>
void with_tile(const Transform& task, Use use) {
  if constexpr (kTile > 1) {
    if (task.axis.tile < kTile) return with_tile<kTile - 1>(task, use);
  }
  switch (task.operand) {
    case Operand::kInput:
      if (task.axis.length == kTile) return use(Tile<Operand::kInput, kTile, true>());
      return use(Tile<Operand::kInput, kTile, false>());
    case Operand::kFilter:
      return use(Tile<Operand::kFilter, kTile, true>());
    case Operand::kOutput:
      return use(Tile<Operand::kOutput, kTile, false>());
  }
}

inline void to_points(const Transform& task, const float* cells, float* points) {
  with_tile(task, [&](auto tile) { tile.to_points(task, cells, points); });
}

inline void to_cells(const Transform& task, const float* points, float* cells) {
  with_tile(task, [&](auto tile) { tile.to_cells(task, points, cells); });
}

}  // namespace
}  // namespace polygames::network::training
