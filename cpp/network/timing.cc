#include "cpp/network/timing.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>

#include "cpp/network/packing.h"

namespace polygames::network {
namespace {

constexpr int kPeakRounds = 10'000;
constexpr double kOperationsPerRun = 5e7;

// Enough for any kernel. Their values make no difference to its speed.
struct Operands {
  Operands(const Board& board, int channels)
      : board(board),
        channels(channels),
        ones(channels * std::max(board.cells, 9 * channels), 1),
        floats(ones.size()),
        byte_ones(ones.size(), 1),
        bytes(ones.size()),
        entries((board.width + 2) * (board.height + 2)) {
    scratch.resize(board, channels);
  }

  void convolve(Convolve<float, float> kernel, const float* weights) {
    kernel({board, channels, channels, ones.data(), weights, to_floats(), scratch.get()});
  }

  template <class Weight>
  void convolve(Convolve<uint8_t, Weight> kernel, const Weight* weights) {
    Epilogue epilogue = to_floats();
    epilogue.scale = epilogue.byte_scale = ones.data();
    epilogue.bytes = bytes.data();
    kernel({board, channels, channels, byte_ones.data(), weights, epilogue, scratch.get()});
  }

  Epilogue to_floats() {
    return {.bias = ones.data(), .residual = ones.data(), .floats = floats.data()};
  }

  Board board;
  int channels;
  Buffer<float> ones, floats;
  Buffer<uint8_t> byte_ones, bytes;
  std::vector<int> entries;
  ScratchBuffers scratch;
};

}  // namespace

KernelLoop loop_of(std::string name, std::string arithmetic, double operations,
                   const std::function<void()>& call) {
  const int calls = static_cast<int>(std::ceil(kOperationsPerRun / operations));
  return {std::move(name), std::move(arithmetic), operations, [=] {
            for (int i = 0; i < calls; ++i) call();
            return calls;
          }};
}

std::vector<KernelLoop> peak_loops(const Kernels& kernels) {
  std::vector<KernelLoop> loops;
  const auto add = [&](const char* arithmetic, Peak peak) {
    if (peak == nullptr) return;
    loops.push_back(
        loop_of("peak", arithmetic, 2.0 * peak(kPeakRounds), [=] { peak(kPeakRounds); }));
  };
  add("float32", kernels.peak_floats);
  add("int16", kernels.peak_shorts);
  add("int8", kernels.peak_bytes);
  return loops;
}

std::vector<KernelLoop> kernel_loops(const Kernels& kernels, int width, int height, int channels) {
  const auto within = [](int value, int most) { return value >= 1 && value <= most; };
  if (!within(width, 64) || !within(height, 64) || !within(channels, 512)) {
    throw std::invalid_argument("kernels are timed on up to 64x64 cells of up to 512 channels");
  }
  const Board board = tiled_board(width, height);
  channels = padded(channels);
  const Filters filters(channels, channels);
  const auto data = std::make_shared<Operands>(board, channels);

  std::vector<KernelLoop> loops;
  const auto add_convolution = [&](const char* name, const char* arithmetic, int products,
                                   auto kernel, const auto& weights) {
    if (kernel == nullptr) return;
    loops.push_back(loop_of(name, arithmetic, 2.0 * products * channels * channels,
                            [=] { data->convolve(kernel, weights.data()); }));
  };
  add_convolution("direct", "float32", direct_products(board), kernels.direct_floats,
                  pack_direct<float>(filters));
  add_convolution("direct", "int8", direct_products(board), kernels.direct_bytes,
                  pack_direct<int8_t>(filters));
  add_convolution("Winograd", "float32", winograd_products(board), kernels.winograd_floats,
                  pack_winograd<float>(filters, board));
  add_convolution("Winograd", "int16", winograd_products(board), kernels.winograd_bytes,
                  pack_winograd<int16_t>(filters, board));

  const float* const ones = data->ones.data();
  loops.push_back(loop_of("table look-up", "float32", 9.0 * board.cells * channels, [=] {
    kernels.look_up({board, 1, channels, ones, data->entries.data(), ones, data->to_floats(),
                     data->scratch.get()});
  }));
  loops.push_back(loop_of("pooling", "float32", 2.0 * board.cells * channels,
                          [=] { kernels.pool(board.cells, channels, ones, data->floats.data()); }));
  loops.push_back(loop_of("dense", "float32", 8.0 * channels * channels, [=] {
    kernels.dense(2 * channels, 2 * channels, ones, ones, ones, data->floats.data());
  }));
  return loops;
}

}  // namespace polygames::network
