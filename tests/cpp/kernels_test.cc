#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "cpp/network/dispatch.h"
#include "cpp/network/layers.h"
#include "cpp/network/reference.h"
#include "cpp/network/stem.h"
#include "games/core/random.h"
#include "tests/cpp/check.h"

namespace polygames::network {
namespace {

// Thin boards; each shape of Winograd tile, whole and overhanging; and rows of several runs.
constexpr std::pair<int, int> kBoards[] = {{1, 1}, {1, 5}, {4, 1}, {2, 2},   {7, 6},  {9, 9},
                                           {8, 8}, {6, 4}, {5, 7}, {10, 10}, {13, 3}, {23, 2}};

TEST(every_set_of_kernels_matches_the_reference) {
  for (const Kernels* kernels : supported_kernels()) {
    for (const int channels : {16, 32, 48, 80}) {
      for (const auto& [width, height] : kBoards) {
        CHECK_THAT(matches_reference(*kernels, width, height, channels),
                   std::string(kernels->name) + " at " + std::to_string(width) + "x" +
                       std::to_string(height) + "x" + std::to_string(channels));
      }
    }
  }
}

// By each set of integer kernels: the first output of an inner cell, where every input is one.
void check_sum_of_weights(const Filters& filters, const Board& board, double sum, double margin) {
  const std::vector<uint8_t> input(board.cells * filters.inputs, kMaxActivation);
  ScratchBuffers scratch;
  scratch.resize(board, filters.inputs);
  for (const Kernels* kernels : supported_kernels()) {
    if (kernels->direct_bytes == nullptr) continue;
    ConvLayer layer(filters, board, *kernels);
    layer.quantize(std::vector<float>(filters.inputs, 1));
    std::vector<float> output(board.cells * kBlock);
    layer.apply(input.data(), {.floats = output.data()}, scratch.get());
    CHECK_NEAR(output[activation_index(board.width + 1, 0, board.cells)], sum, margin);
  }
}

TEST(the_largest_sums_of_a_wide_layer_do_not_overflow) {
  constexpr int kInputs = 256;
  Filters filters(kInputs, kBlock);
  std::ranges::fill(filters.weights, 1);
  check_sum_of_weights(filters, tiled_board(8, 8), 9 * kInputs, 0.01 * 9 * kInputs);
}

// One large weight sets the step, and the rest are each four tenths of it.
TEST(the_rounding_errors_of_a_filter_cancel) {
  Filters filters(kBlock, kBlock);
  std::ranges::fill(filters.weights, 0.4f);
  std::fill_n(filters.row(4, 0), kBlock, 123.2f);
  check_sum_of_weights(filters, tiled_board(3, 3), 123.2 + 0.4 * (9 * kBlock - 1), 0.5 * kBlock);
}

// Every bit is set in one trial, and the weights of two outputs have one sign, so sums reach their
// limits. With 120 planes the tables are of smaller groups, and with 250 there are none.
TEST(the_stem_gives_the_convolution_of_its_planes_in_either_precision) {
  constexpr int kOutputs = 3 * kBlock;
  Rng rng(1);
  for (const int planes : {1, 8, 9, 22, 120, 250}) {
    const PlaneShape shape{9, 8, planes};
    const Board board = tiled_board(shape.width, shape.height);
    Filters filters(planes, kOutputs);
    for (size_t i = 0; i < filters.weights.size(); ++i) {
      const auto weight = static_cast<float>(rng.uniform() / planes);
      filters.weights[i] =
          i % kOutputs == 0 || (i % kOutputs > 1 && rng.below(2)) ? weight : -weight;
    }
    std::ranges::fill(filters.bias, 9);  // clear of the ReLU
    ScratchBuffers scratch;
    scratch.resize(board, padded(planes));
    for (const int rarity : {1, 3}) {
      Planes input(shape);
      Buffer<float> floats(board.cells * padded(planes));
      for (int bit = 0; bit < planes * board.cells; ++bit) {
        if (rng.below(rarity) > 0) continue;
        input.set(bit % planes, bit / planes);
        floats[activation_index(bit / planes, bit % planes, board.cells)] = 1;
      }
      std::vector<float> expected(board.cells * kOutputs), found(expected.size());
      ConvLayer(filters, board, kReferenceKernels)
          .apply(floats.data(), {.floats = expected.data()}, scratch.get());
      for (const Kernels* kernels : supported_kernels()) {
        Stem stem(filters, shape, *kernels);
        stem.quantize();
        Stem::Workspace workspace;
        for (const Precision precision : {Precision::kFloat32, Precision::kInt8}) {
          if (precision == Precision::kInt8 && kernels->direct_bytes == nullptr) continue;
          stem.apply(input, precision, {.floats = found.data()}, scratch.get(), workspace);
          for (size_t i = 0; i < found.size(); ++i) {
            CHECK_NEAR(found[i], expected[i], precision == Precision::kInt8 ? 1e-2 : 1e-3);
          }
        }
      }
    }
  }
}

TEST(the_fastest_kernels_are_chosen) {
  const char* expected = std::getenv("EXPECTED_KERNELS");  // of an emulated processor
  CHECK(best_kernels().kernels->name ==
        std::string(expected != nullptr ? expected : supported_kernels().front()->name));
  CHECK(best_kernels().rejected.empty());
}

TEST(kernels_that_differ_from_the_reference_are_passed_over) {
  Kernels broken = kReferenceKernels;
  broken.name = "broken";
  broken.direct_bytes = [](const Convolution<uint8_t, int8_t>& task) {
    auto forgetful = task;
    forgetful.epilogue.residual = nullptr;
    kReferenceKernels.direct_bytes(forgetful);
  };
  const KernelChoice choice = choose_kernels({&broken, supported_kernels().back()});
  CHECK(choice.kernels == supported_kernels().back());
  CHECK(choice.rejected == std::vector<std::string>{"broken"});
  CHECK(choose_kernels({&broken}).kernels == &kReferenceKernels);
}

}  // namespace
}  // namespace polygames::network
