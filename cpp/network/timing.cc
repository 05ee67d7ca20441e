#include "cpp/network/timing.h"

#include <cmath>
#include <stdexcept>
#include <utility>

#include "cpp/network/packing.h"

namespace polygames::network {
namespace {

constexpr int kPeakRounds = 500'000;
constexpr double kOperationsPerLoop = 5e8;

template <class Input, class Weight>
KernelLoop loop_of(Convolve<Input, Weight> kernel, const Board& board, int channels,
                   Buffer<Weight> weights) {
  const int size = board.cells * channels;
  const double operations = 2.0 * 9 * size * channels;
  const int repeats = static_cast<int>(std::ceil(kOperationsPerLoop / operations));
  ScratchBuffers scratch;
  scratch.resize(board, channels);
  return [=, weights = std::move(weights), input = Buffer<Input>(size, 1),
          ones = Buffer<float>(size, 1), floats = Buffer<float>(size),
          bytes = Buffer<uint8_t>(size)]() mutable {
    Epilogue epilogue{.bias = ones.data(), .residual = ones.data(), .floats = floats.data()};
    if (std::is_integral_v<Input>) {
      epilogue.scale = epilogue.byte_scale = ones.data();
      epilogue.bytes = bytes.data();
    }
    for (int i = 0; i < repeats; ++i) {
      kernel({board, channels, channels, input.data(), weights.data(), epilogue, scratch.get()});
    }
    return repeats * operations;
  };
}

}  // namespace

std::map<std::string, KernelLoop> peak_loops(const Kernels& kernels) {
  std::map<std::string, KernelLoop> loops;
  for (const auto& entry : {std::pair("float32", kernels.peak_floats), {"int8", kernels.peak_bytes}}) {
    if (const auto peak = entry.second) {
      loops[entry.first] = [peak] { return 2 * static_cast<double>(peak(kPeakRounds)); };
    }
  }
  return loops;
}

std::map<std::string, KernelLoop> convolution_loops(const Kernels& kernels, int width, int height,
                                                    int channels) {
  const auto within = [](int value, int most) { return value >= 1 && value <= most; };
  if (!within(width, 64) || !within(height, 64) || !within(channels, 1024)) {
    throw std::invalid_argument("kernels are timed on up to 64x64 cells of up to 1024 channels");
  }
  const Board board = tiled_board(width, height);
  Filters filters(channels, channels);
  for (int i = 0; float& weight : filters.weights) weight = static_cast<float>(i++ % 7 - 3);

  std::map<std::string, KernelLoop> loops;
  const auto add = [&](const char* name, auto kernel, auto weights) {
    if (kernel != nullptr) loops[name] = loop_of(kernel, board, filters.inputs, std::move(weights));
  };
  add("direct float32", kernels.direct_floats, pack_direct<float>(filters));
  add("direct int8", kernels.direct_bytes, pack_direct<int8_t>(filters));
  add("Winograd float32", kernels.winograd_floats, pack_winograd<float>(filters, board));
  add("Winograd int8", kernels.winograd_bytes, pack_winograd<int16_t>(filters, board));
  return loops;
}

}  // namespace polygames::network
