// The native trunk against plain loops in double precision, and their finite differences.

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "cpp/network/dispatch.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/muon.h"
#include "cpp/network/training/orbits.h"
#include "cpp/network/training/trunk.h"
#include "tests/cpp/check.h"

namespace polygames::network::training {
namespace {

using Doubles = std::vector<double>;
using Floats = std::vector<float>;

constexpr double kEpsilon = 1e-3;

template <class First, class Second>
double dot(const First& a, const Second& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

struct Reference {
  Reference(const Shape& shape, int heads, const std::vector<bool>& pooling, const Floats& planes,
            const std::vector<Doubles>& parameters)
      : shape(shape), cells(shape.height * shape.width), next(parameters.begin()) {
    features = relu(norm(convolve({planes.begin(), planes.end()}, shape.planes)));
    for (const bool pools : pooling) {
      const auto block = next;
      Doubles inner = norm(convolve(features, shape.channels));
      if (pools) add_bias(block[6], block[7], inner);
      inner = norm(convolve(relu(inner), shape.channels));
      std::ranges::transform(inner, features, inner.begin(), std::plus());
      features = relu(inner);
      if (pools) next += 2;
    }
    const Doubles &weight = next[0], &bias = next[1];
    for (size_t i = 0; i < features.size(); i += shape.channels) {
      for (int k = 0; k < heads; ++k) {
        const double* row = &weight[k * shape.channels];
        outputs.push_back(std::inner_product(row, row + shape.channels, &features[i], bias[k]));
      }
    }
  }

  Doubles convolve(const Doubles& input, int inputs) {
    const Doubles& filters = *next++;
    Doubles output(shape.batch * cells * shape.channels);
    for (int cell = 0; cell < shape.batch * cells; ++cell) {
      for (int tap = 0; tap < 9; ++tap) {
        const int dy = tap / 3 - 1, dx = tap % 3 - 1;
        const int y = cell % cells / shape.width + dy, x = cell % shape.width + dx;
        if (y < 0 || y >= shape.height || x < 0 || x >= shape.width) continue;
        const double* source = &input[(cell + dy * shape.width + dx) * inputs];
        for (int c = 0; c < shape.channels; ++c) {
          output[cell * shape.channels + c] +=
              std::inner_product(source, source + inputs, &filters[(c * 9 + tap) * inputs], 0.0);
        }
      }
    }
    return output;
  }

  Doubles norm(Doubles x) {
    const Doubles &weight = *next++, &bias = *next++;
    const int count = shape.batch * cells, channels = shape.channels;
    Doubles mean(channels), squares(channels);
    for (size_t i = 0; i < x.size(); ++i) mean[i % channels] += x[i] / count;
    for (size_t i = 0; i < x.size(); ++i) x[i] -= mean[i % channels];
    for (size_t i = 0; i < x.size(); ++i) squares[i % channels] += x[i] * x[i];
    for (size_t i = 0; i < x.size(); ++i) {
      const size_t c = i % channels;
      x[i] = x[i] / std::sqrt(squares[c] / count + kEpsilon) * weight[c] + bias[c];
    }
    statistics.insert(statistics.end(), mean.begin(), mean.end());
    for (const double sum : squares) statistics.push_back(sum / (count - 1));
    return x;
  }

  static Doubles relu(Doubles x) {
    for (double& value : x) value = std::max(value, 0.0);
    return x;
  }

  Doubles pooled() const {
    const int channels = shape.channels;
    Doubles output(shape.batch * 2 * channels);
    for (size_t i = 0; i < features.size(); ++i) {
      double* mean = &output[i / (cells * channels) * 2 * channels + i % channels];
      *mean += features[i] / cells;
      mean[channels] = std::max(mean[channels], features[i]);
    }
    return output;
  }

  void add_bias(const Doubles& weight, const Doubles& bias, Doubles& x) const {
    const Doubles pool = pooled();
    const int width = 2 * shape.channels;
    for (size_t i = 0; i < x.size(); ++i) {
      const size_t c = i % shape.channels;
      const double* row = &pool[i / (cells * shape.channels) * width];
      x[i] += std::inner_product(row, row + width, &weight[c * width], bias[c]);
    }
  }

  Shape shape;
  int cells;
  std::vector<Doubles>::const_iterator next;
  Doubles features, outputs, statistics;
};

// A trunk with seeded arrays for both of its passes.
struct Trial {
  Trial(const Shape& shape, int heads, const std::vector<bool>& pooling, const char* kernels,
        int threads)
      : trunk(make_board_trunk(shape, pooling, {heads}, find_kernels(kernels), threads)),
        workspace(trunk->workspace()),
        heads(heads),
        pooling(pooling) {
    const int cells = shape.batch * shape.height * shape.width;
    planes = random(cells * shape.planes);
    outputs = outputs_gradient = random(cells * heads);
    pooled = pooled_gradient = random(shape.batch * 2 * shape.channels);
    statistics.resize((1 + 2 * pooling.size()) * 2 * shape.channels);
    for (size_t i = 0; i < statistics.size(); i += 2 * shape.channels) {
      norms.push_back({&statistics[i], &statistics[i + shape.channels], 1, kEpsilon});
    }
    for (const std::vector<int>& sizes : workspace.parameter_shapes()) {
      const int size = std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies());
      parameter_data.push_back(parameters.emplace_back(random(size)).data());
      gradient_data.push_back(gradients.emplace_back(random(size)).data());
    }
  }

  Floats random(size_t size) {
    Floats values(size);
    for (float& value : values) value = static_cast<float>(generator() % 2001) / 1000 - 1;
    return values;
  }

  void step() {
    const Features pool = trunk->pooled();
    const int runs = workspace.shape.batch * pool.runs;
    workspace.begin_forward(parameter_data, norms).unlock();
    trunk->forward(planes.data(), std::array{outputs.data()});
    unpad(pool.values.data, runs, pool.width, pooled.data());
    pad(pooled_gradient.data(), runs, pool.width, pool.gradient.data);
    workspace.begin_backward(gradient_data).unlock();
    trunk->backward(std::array{outputs_gradient.data()});
  }

  // With one parameter moved by `distance * direction`.
  Reference reference(size_t moved = 0, const Floats& direction = {}, double distance = 0) const {
    std::vector<Doubles> exact;
    for (const Floats& values : parameters) exact.emplace_back(values.begin(), values.end());
    for (size_t i = 0; i < direction.size(); ++i) exact[moved][i] += distance * direction[i];
    return {workspace.shape, heads, pooling, planes, exact};
  }

  double slope(size_t moved, const Floats& direction) const {
    constexpr double kStep = 1e-8;
    const auto loss = [&](double distance) {
      const Reference result = reference(moved, direction, distance);
      return dot(result.outputs, outputs_gradient) + dot(result.pooled(), pooled_gradient);
    };
    return (loss(kStep) - loss(-kStep)) / (2 * kStep);
  }

  std::unique_ptr<Trunk> trunk;
  Workspace& workspace;
  int heads;
  std::vector<bool> pooling;
  std::mt19937 generator;
  Floats planes, outputs, pooled, statistics, outputs_gradient, pooled_gradient;
  std::vector<RunningStatistics> norms;
  std::vector<Floats> parameters, gradients;
  std::vector<const float*> parameter_data;
  std::vector<float*> gradient_data;
};

bool near(const Floats& found, const Doubles& expected) {
  const auto [least, most] = std::ranges::minmax(expected);
  const double tolerance = 1e-4 * std::max(-least, most);
  return std::ranges::equal(found, expected,
                            [&](float a, double b) { return std::abs(a - b) <= tolerance; });
}

void check_trunk(const Shape& shape, int heads, const std::vector<bool>& pooling, int threads) {
  Trial exact(shape, heads, pooling, "baseline", 1);
  const Reference expected = exact.reference();
  std::vector<Floats> directions;
  Doubles slopes;
  for (size_t i = 0; i < exact.parameters.size(); ++i) {
    slopes.push_back(
        exact.slope(i, directions.emplace_back(exact.random(exact.parameters[i].size()))));
  }
  for (const network::Kernels* kernels : supported_kernels()) {
    const std::string where = std::string(kernels->name) + " at " + std::to_string(shape.height) +
                              "x" + std::to_string(shape.width);
    Trial trial(shape, heads, pooling, kernels->name, threads);
    trial.step();
    trial.step();  // on what the first left in the buffers
    CHECK_THAT(near(trial.outputs, expected.outputs), where);
    CHECK_THAT(near(trial.pooled, expected.pooled()), where);
    CHECK_THAT(near(trial.statistics, expected.statistics), where);
    for (size_t i = 0; i < slopes.size(); ++i) {
      const Floats& gradient = trial.gradients[i];
      const double error = std::abs(dot(gradient, directions[i]) - slopes[i]);
      CHECK_THAT(error <= 1e-3 * std::sqrt(dot(gradient, gradient)) + 1e-4,
                 where + ", parameter " + std::to_string(i));
    }
  }
}

TEST(training_matches_the_reference_with_every_tile) {
  for (int height = 1; height <= 19; ++height) {
    check_trunk({2, height, 20 - height, 2, 3}, 2, {height % 2 == 0}, 1);
  }
}

TEST(training_matches_the_reference_at_any_width_batch_and_depth) {
  check_trunk({3, 2, 3, 19, 17}, 20, {true}, 2);
  check_trunk({5, 1, 2, 3, 50}, 1, {true}, 1);
  check_trunk({2, 3, 3, 1, 100}, 7, {}, 5);
  check_trunk({21, 2, 2, 3, 32}, 2, {true}, 1);
  check_trunk({7, 1, 3, 64, 64}, 2, {false}, 2);
  check_trunk({70, 2, 2, 3, 4}, 3, {false, true, false}, 3);
}

TEST(training_repeats_exactly_and_allocates_nothing) {
  for (const int threads : {1, 4}) {
    Trial trial({40, 6, 7, 3, 8}, 7, {false, true}, "", threads);
    trial.step();
    const std::vector<Floats> first = trial.gradients;
    const size_t before = testing::allocations();
    for (int i = 0; i < 10; ++i) trial.step();
    CHECK(testing::allocations() == before);
    CHECK(trial.gradients == first);
  }
}

// Rows that are orthogonal stay so, and a round maps each one's length x to a x + b x^3 + c x^5.
TEST(muon_maps_each_singular_value_by_its_polynomial) {
  constexpr int kRows = 19, kColumns = 37, kMatrices = 4, kSize = kRows * kColumns;
  constexpr Muon::NewtonSchulz kIteration{{1.875F, -1.25F, 0.375F}, 3};
  Floats gradient(kSize);
  for (int row = 0; row < kRows; ++row) gradient[row * kColumns + 2 * row] = 1.0F + row;
  Doubles expected;
  for (const float value : gradient) {
    const auto [a, b, c] = kIteration.coefficients;
    double x = value / std::sqrt(dot(gradient, gradient));
    for (int round = 0; round < kIteration.rounds; ++round) x *= a + x * x * (b + c * x * x);
    expected.push_back(0.5 - 0.25 * x);
  }
  for (const network::Kernels* kernels : supported_kernels()) {
    std::vector<Floats> weights(kMatrices, Floats(kSize, 1)), momenta(kMatrices, Floats(kSize));
    const auto data = [](std::vector<Floats>& all) {
      return std::array{all[0].data(), all[1].data(), all[2].data(), all[3].data()};
    };
    Muon(kRows, kColumns, kIteration, find_kernels(kernels->name), 3)
        .step({.momentum = 0.75, .shrink = 0.5, .size = 0.25}, data(weights),
              std::vector<const float*>(kMatrices, gradient.data()), data(momenta));
    for (const Floats& matrix : weights) CHECK_THAT(near(matrix, expected), kernels->name);
    CHECK_NEAR(momenta.back()[0], 0.25, 1e-6);
  }
}

TEST(each_orbit_takes_its_mean) {
  Floats values{1, 2, 4, 8};
  average_orbits(values, std::array{0, 3, 1, 1}, 2);
  CHECK((values == Floats{4.5, 2, 4, 4.5}));
  CHECK_THROWS(average_orbits(values, std::array{0, 4}, 2), "out of range");
}

}  // namespace
}  // namespace polygames::network::training
