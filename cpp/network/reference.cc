#include "cpp/network/reference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include "cpp/network/layers.h"

namespace polygames::network {
namespace {

void finish(const Epilogue& epilogue, int cell, int out, int cells, double sum) {
  const int at = activation_index(cell, out, cells);
  if (epilogue.scale != nullptr) sum *= epilogue.scale[out];
  if (epilogue.bias != nullptr) sum += epilogue.bias[out];
  if (epilogue.residual != nullptr) sum += epilogue.residual[at];
  sum = std::max(sum, 0.0);
  if (epilogue.floats != nullptr) epilogue.floats[at] = static_cast<float>(sum);
  if (epilogue.bytes != nullptr) {
    epilogue.bytes[at] =
        std::lround(std::min<double>(sum * epilogue.byte_scale[out], kMaxActivation));
  }
}

template <class Input, class Weight>
void convolve(const Convolution<Input, Weight>& task) {
  constexpr int kGroup = 4 / sizeof(Weight);
  const Board& board = task.board;
  for (int cell = 0; cell < board.cells; ++cell) {
    for (int out = 0; out < task.outputs; ++out) {
      double sum = 0;
      for (int tap = 0; tap < 9; ++tap) {
        const int row = cell / board.width + tap / 3 - 1, column = cell % board.width + tap % 3 - 1;
        if (row < 0 || row >= board.height || column < 0 || column >= board.width) continue;
        for (int in = 0; in < task.inputs; ++in) {
          sum += task.input[activation_index(row * board.width + column, in, board.cells)] *
                 task.weights[direct_index(tap, in, out, task.inputs, kGroup)];
        }
      }
      finish(task.epilogue, cell, out, board.cells, sum);
    }
  }
}

template <class Number>
void look_up(const LookUp<Number>& task) {
  const Board& board = task.board;
  const auto part = [](int index, int count) { return index == 0 ? 0 : index + 1 < count ? 1 : 2; };
  for (int cell = 0; cell < board.cells; ++cell) {
    const int row = cell / board.width, column = cell % board.width;
    const int place = 3 * part(row, board.height) + part(column, board.width);
    for (int out = 0; out < task.outputs; ++out) {
      double sum = task.initial[place * task.outputs + out];
      const double step = std::is_integral_v<Number> ? task.steps[out] : 1;
      for (int group = 0; group < task.groups; ++group) {
        for (int tap = 0; tap < 9; ++tap) {
          const int line = group * (board.height + 2) + row + tap / 3;
          const int entry = task.entries[line * (board.width + 2) + column + tap % 3];
          sum += step * task.table[entry + tap * task.outputs + out];
        }
      }
      finish(task.epilogue, cell, out, board.cells, sum);
    }
  }
}

void pool(int cells, int channels, const float* input, float* output) {
  for (int channel = 0; channel < channels; ++channel) {
    double sum = 0;
    float highest = -INFINITY;
    for (int cell = 0; cell < cells; ++cell) {
      sum += input[activation_index(cell, channel, cells)];
      highest = std::max(highest, input[activation_index(cell, channel, cells)]);
    }
    output[channel] = static_cast<float>(sum / cells);
    output[channels + channel] = highest;
  }
}

void dense(int inputs, int outputs, const float* weights, const float* bias, const float* input,
           float* output) {
  for (int out = 0; out < outputs; ++out) {
    output[out] = bias[out];
    for (int in = 0; in < inputs; ++in) {
      output[out] += input[in] * weights[dense_index(in, out, inputs)];
    }
  }
}

float dot(int length, const float* a, int stride, const float* b) {
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += a[i / kBlock * stride + i % kBlock] * b[i];
  return sum;
}

int64_t shift_sums(const int16_t* rows, const uint32_t* added, int64_t additions,
                   const uint32_t* removed, int64_t removals, int32_t* sums) {
  for (int lane = 0; lane < kRowLanes; ++lane) {
    for (int64_t i = 0; i < additions; ++i) sums[lane] += rows[added[i] * kRowLanes + lane];
    for (int64_t i = 0; i < removals; ++i) sums[lane] -= rows[removed[i] * kRowLanes + lane];
  }
  int64_t output = 0;
  for (int i = 0; i < kRowLanes / 2; ++i) {
    output += std::clamp<int64_t>(sums[i], 0, kOpenGate) * sums[kRowLanes / 2 + i];
  }
  return output;
}

void sum_rows(const float* rows, const uint32_t* chosen, int64_t count, float* sums) {
  for (int64_t i = 0; i < count * kRowLanes; ++i) {
    sums[i % kRowLanes] += rows[chosen[i / kRowLanes] * kRowLanes + i % kRowLanes];
  }
}

void add_to_rows(float* rows, const uint32_t* chosen, int64_t count, const float* addend) {
  for (int64_t i = 0; i < count * kRowLanes; ++i) {
    rows[chosen[i / kRowLanes] * kRowLanes + i % kRowLanes] += addend[i % kRowLanes];
  }
}

// Random operands for every kernel.
class Trial {
 public:
  Trial(int width, int height, int channels)
      : board_(tiled_board(width, height)),
        channels_(channels),
        rng_(channels),  // NOLINT(bugprone-random-generator-seed): it must repeat
        floats_(draw(board_.cells * channels, 0, 1)),
        residual_(draw(floats_.size(), 0, 1)),
        bias_(draw(channels, -1, 1)),
        scale_(draw(channels, 2e-6f, 4e-6f)),
        byte_scale_(draw(channels, 20, 60)),
        filters_(channels, channels) {
    filters_.weights = draw(filters_.weights.size(), -0.1f, 0.1f);
    scratch_.resize(board_, channels);
  }

  bool floats_match(const Kernels& kernels) {
    const auto weights = pack_direct<float>(filters_);
    const Results expected = convolved(kReferenceKernels.direct_floats, floats_, weights);
    return close(convolved(kernels.direct_floats, floats_, weights), expected) &&
           (kernels.winograd_floats == nullptr ||
            close(
                convolved(kernels.winograd_floats, floats_, pack_winograd<float>(filters_, board_)),
                expected));
  }

  bool bytes_match(const Kernels& kernels) {
    if (kernels.direct_bytes == nullptr) return true;
    std::vector<uint8_t> bytes(floats_.size());
    std::ranges::transform(floats_, bytes.begin(), [](float value) {
      return static_cast<uint8_t>(std::min<float>(value * 400, kMaxActivation));
    });
    Filters whole = filters_;
    for (float& weight : whole.weights) weight = std::round(weight * 10 * INT8_MAX);
    // The first two outputs take the transformed weights and the sums to their limits.
    for (size_t row = 0; row < whole.weights.size(); row += channels_) {
      whole.weights[row] = INT8_MAX;
      whole.weights[row + 1] = -INT8_MAX;
    }
    bias_[1] = 40;  // keeps the negative sums clear of the ReLU
    const auto weights = pack_direct<int8_t>(whole);
    const Results direct = convolved(kernels.direct_bytes, bytes, weights);
    if (!close(direct, convolved(kReferenceKernels.direct_bytes, bytes, weights))) return false;
    if (kernels.winograd_bytes != nullptr &&
        convolved(kernels.winograd_bytes, bytes, pack_winograd<int16_t>(whole, board_)) != direct) {
      return false;
    }
    for (float& weight : whole.weights) weight = std::trunc(weight / 3);
    return kernels.paired_bytes == nullptr ||
           convolved(kernels.paired_bytes, bytes, pack_paired(whole)) ==
               convolved(kernels.direct_bytes, bytes, pack_direct<int8_t>(whole));
  }

  bool look_ups_match(const Kernels& kernels) {
    constexpr int kGroups = 2;
    std::vector<int> entries(kGroups * (board_.width + 2) * (board_.height + 2));
    for (int& entry : entries) entry = static_cast<int>(rng_() % kBlock) * 9 * channels_;
    const std::vector<float> initial = draw(9 * channels_, -1, 1);
    const std::vector<float> steps = draw(channels_, 2e-5f, 4e-5f);
    const auto matches = [&](auto kernel, const auto& table) {
      const auto results = [&](const Kernels& of) {
        return results_of([&](const Epilogue& epilogue) {
          (of.*kernel)({board_, kGroups, channels_, table.data(), steps.data(), entries.data(),
                        initial.data(), epilogue, scratch_.get()});
        });
      };
      return close(results(kernels), results(kReferenceKernels));
    };
    std::vector<int16_t> shorts(kBlock * 9 * channels_);
    for (int16_t& own : shorts) own = static_cast<int16_t>(static_cast<int>(rng_() % 3601) - 1800);
    return matches(&Kernels::look_up_floats, filters_.weights) &&
           (kernels.direct_bytes == nullptr || matches(&Kernels::look_up_shorts, shorts));
  }

  bool heads_match(const Kernels& kernels) const {
    const auto results = [&](const Kernels& of) {
      Results heads(3 * channels_);
      const float* weights = filters_.weights.data();
      of.pool(board_.cells, channels_, floats_.data(), heads.data());
      of.dense(2 * channels_ - 1, channels_, weights, bias_.data(), heads.data(),
               &heads[2 * channels_]);
      heads.push_back(of.dot(channels_, floats_.data(), board_.cells * kBlock, weights));
      return heads;
    };
    return close(results(kernels), results(kReferenceKernels));
  }

  bool rows_match(const Kernels& kernels) {
    constexpr std::array<uint32_t, 5> kChosen{3, 0, 3, 2, 1};
    const Results table = draw(5 * kRowLanes, -1, 1);
    const auto results = [&](const Kernels& of) {
      Results rows = table;
      std::vector<int16_t> whole;
      for (const float value : table) whole.push_back(static_cast<int16_t>(value * INT16_MAX));
      of.sum_rows(rows.data(), kChosen.data(), 5, &rows[4 * kRowLanes]);
      of.add_to_rows(rows.data(), kChosen.data(), 5, &rows[4 * kRowLanes]);
      std::vector<int32_t> sums(whole.end() - kRowLanes, whole.end());
      const int64_t output =
          of.shift_sums(whole.data(), kChosen.data(), 3, &kChosen[3], 2, sums.data());
      for (const int32_t sum : sums) rows.push_back(static_cast<float>(sum));
      rows.push_back(static_cast<float>(output));
      return rows;
    };
    return close(results(kernels), results(kReferenceKernels));
  }

 private:
  using Results = std::vector<float>;
  static constexpr float kTolerance = 1e-4f;

  static bool close(const Results& first, const Results& second) {
    return std::ranges::equal(first, second,
                              [](float a, float b) { return std::abs(a - b) <= kTolerance; });
  }

  std::vector<float> draw(size_t count, float low, float high) {
    std::vector<float> values(count);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(rng_);
    return values;
  }

  // The floats that `run` writes, then its bytes, scaled so that one step of rounding is tolerated.
  template <class Run>
  Results results_of(Run run) {
    Results results(floats_.size());
    std::vector<uint8_t> bytes(floats_.size());
    run(Epilogue{.bias = bias_.data(),
                 .residual = residual_.data(),
                 .floats = results.data(),
                 .bytes = bytes.data(),
                 .byte_scale = byte_scale_.data()});
    for (const uint8_t byte : bytes) results.push_back(byte * 0.9f * kTolerance);
    return results;
  }

  template <class Input, class Weight>
  Results convolved(Convolve<Input, Weight> kernel, const std::vector<Input>& input,
                    const Buffer<Weight>& weights) {
    return results_of([&](Epilogue epilogue) {
      if (std::is_integral_v<Input>) epilogue.scale = scale_.data();
      kernel(
          {board_, channels_, channels_, input.data(), weights.data(), epilogue, scratch_.get()});
    });
  }

  Board board_;
  int channels_;
  std::minstd_rand rng_;
  std::vector<float> floats_, residual_, bias_, scale_, byte_scale_;
  Filters filters_;
  ScratchBuffers scratch_;
};

}  // namespace

const Kernels kReferenceKernels = {
    .name = "reference",
    .direct_floats = convolve,
    .direct_bytes = convolve,
    .look_up_floats = look_up,
    .look_up_shorts = look_up,
    .pool = pool,
    .dense = dense,
    .dot = dot,
    .shift_sums = shift_sums,
    .sum_rows = sum_rows,
    .add_to_rows = add_to_rows,
};

bool matches_reference(const Kernels& kernels, int width, int height, int channels) {
  Trial trial(width, height, channels);
  return trial.floats_match(kernels) && trial.look_ups_match(kernels) &&
         trial.heads_match(kernels) && trial.bytes_match(kernels) && trial.rows_match(kernels);
}

}  // namespace polygames::network
