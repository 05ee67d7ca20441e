// Prints the speed of each kernel, as a share of the core's measured peak.
//
//     build/dev/kernel_benchmark [avx2]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <functional>
#include <memory>

#include "cpp/network/dispatch.h"
#include "cpp/network/packing.h"
#include "cpp/network/training/context.h"
#include "cpp/network/training/dispatch.h"
#include "cpp/network/training/winograd.h"

namespace polygames::network {
namespace {

using training::Context, training::Prefetches, training::Rows, training::Shape, training::Winograd,
    training::kTaps;

constexpr int kPeakRounds = 10'000;
constexpr double kOperationsPerRun = 5e7;
constexpr int kRounds = 9;
constexpr double kSeconds = 0.03;  // for each side, in each round

struct KernelLoop {
  std::string name;
  std::string arithmetic;  // "float32", "int16" or "int8"
  // In one call of the kernel. A multiply-add is two; transforms and epilogues count for nothing.
  double operations;
  std::function<int()> run;  // for a millisecond or so; returns how many calls that was
};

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

// All is zero, and stays so, which takes as long as any other number.
class SliceOfZeros {
 public:
  SliceOfZeros(const training::Kernels& kernels, const Shape& shape, bool backward)
      : context_(shape, kernels, 1),
        winograd_(kernels, context_.arena, context_.tiling, shape.planes, shape.channels),
        input_(context_.boards(shape.planes)),
        output_(context_.boards(shape.channels)),
        backward_(backward) {
    const float* filters =
        context_.arena.allocate(padded(shape.planes) * kTaps * kTaps * padded(shape.channels));
    if (backward) {
      winograd_.begin_backward(shape.planes, shape.channels, filters);
    } else {
      winograd_.begin_forward(shape.planes, shape.channels, filters);
    }
  }

  double operations() const {
    const auto& tiling = context_.tiling;
    const double products = tiling.slice * tiling.tiles() * tiling.points();
    return (backward_ ? 4 : 2) * products * context_.shape.planes * context_.shape.channels;
  }

  void multiply() {
    Prefetches none{};
    if (backward_) {
      winograd_.backward(context_.tiling.slice, none);
    } else {
      winograd_.forward(context_.tiling.slice, none);
    }
  }

  void convolve() {
    for (int i = 0; i < context_.tiling.slice; ++i) {
      if (backward_) winograd_.set_output_gradient(i, output_[i]);
      winograd_.set_input(i, input_[i]);
    }
    multiply();
    for (int i = 0; i < context_.tiling.slice; ++i) {
      if (backward_) {
        winograd_.get_input_gradient(i, input_[i]);
      } else {
        winograd_.get_output(i, output_[i]);
      }
    }
  }

 private:
  Context context_;
  Winograd winograd_;
  Rows input_, output_;
  bool backward_;
};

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
  add_convolution("pairs of rows", "int8", paired_products(board), kernels.paired_bytes,
                  pack_paired(filters));
  add_convolution("Winograd", "float32", winograd_products(board), kernels.winograd_floats,
                  pack_winograd<float>(filters, board));
  add_convolution("Winograd", "int16", winograd_products(board), kernels.winograd_bytes,
                  pack_winograd<int16_t>(filters, board));

  const float* const ones = data->ones.data();
  loops.push_back(loop_of("table look-up", "float32", 9.0 * board.cells * channels, [=] {
    kernels.look_up_floats({board, 1, channels, ones, ones, data->entries.data(), ones,
                            data->to_floats(), data->scratch.get()});
  }));
  loops.push_back(loop_of("pooling", "float32", 2.0 * board.cells * channels,
                          [=] { kernels.pool(board.cells, channels, ones, data->floats.data()); }));
  loops.push_back(loop_of("dense", "float32", 8.0 * channels * channels, [=] {
    kernels.dense(2 * channels, 2 * channels, ones, ones, ones, data->floats.data());
  }));
  return loops;
}

std::vector<KernelLoop> training_loops(const training::Kernels& kernels, const Shape& shape) {
  std::vector<KernelLoop> loops;
  for (const bool backward : {false, true}) {
    const auto slice = std::make_shared<SliceOfZeros>(kernels, shape, backward);
    const std::string name = backward ? "training, backward" : "training, forward";
    loops.push_back(loop_of(name, "float32", slice->operations(), [=] { slice->convolve(); }));
    loops.push_back(loop_of(name + ", products alone", "float32", slice->operations(),
                            [=] { slice->multiply(); }));
  }
  return loops;
}

double operations_per_second(const KernelLoop& loop) {
  loop.run();
  double calls = 0, seconds = 0;
  for (const std::clock_t start = std::clock(); seconds < kSeconds;) {
    calls += loop.run();
    seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  }
  return calls * loop.operations / seconds;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// The two take turns, so that a busy moment of the machine slows both.
void print_share(const KernelLoop& loop, const char* size, const KernelLoop& peak) {
  std::vector<double> own, most, shares;
  for (int round = 0; round < kRounds; ++round) {
    own.push_back(operations_per_second(loop));
    most.push_back(operations_per_second(peak));
    shares.push_back(own.back() / most.back());
  }
  std::printf("| %s | %s | %s | %.2f | %.0f | %.0f | %.0f%% |\n", loop.name.c_str(), size,
              loop.arithmetic.c_str(), 1e6 * loop.operations / median(own), median(own) / 1e9,
              median(most) / 1e9, 100 * median(shares));
}

void print_shares(const Kernels& kernels, const char* size, const Shape& shape) {
  const std::vector<KernelLoop> peaks = peak_loops(kernels);
  for (const auto& loops : {kernel_loops(kernels, shape.width, shape.height, shape.channels),
                            training_loops(training::find_kernels(kernels.name), shape)}) {
    for (const KernelLoop& loop : loops) {
      print_share(loop, size, *std::ranges::find(peaks, loop.arithmetic, &KernelLoop::arithmetic));
    }
  }
}

}  // namespace
}  // namespace polygames::network

int main(int count, char** arguments) {
  using namespace polygames::network;
  const Kernels& kernels = count > 1 ? kernels_named(arguments[1]) : *supported_kernels().front();
  std::printf("\n%s kernels\n\n", kernels.name);
  std::puts("| kernel | size | arithmetic | microseconds | GOP/s | peak | share |");
  std::puts("| --- | --- | --- | --- | --- | --- | --- |");
  print_shares(kernels, "Connect4, 32 channels", {128, 6, 7, 32, 32});
  print_shares(kernels, "Hex9, 64 channels", {64, 9, 9, 64, 64});
}
