#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "cpp/network/dispatch.h"
#include "cpp/network/layers.h"
#include "cpp/network/reference.h"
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

TEST(the_largest_sums_of_a_wide_layer_do_not_overflow) {
  constexpr int kInputs = 256;
  const Board board = tiled_board(8, 8);
  Filters filters(kInputs, kBlock);
  std::ranges::fill(filters.weights, 1);
  const std::vector<uint8_t> input(board.cells * kInputs, kMaxActivation);
  ScratchBuffers scratch;
  scratch.resize(board, kInputs);
  for (const Kernels* kernels : supported_kernels()) {
    if (kernels->direct_bytes == nullptr) continue;
    ConvLayer layer(filters, board, *kernels);
    layer.quantize(std::vector<float>(kInputs, 1));
    std::vector<float> output(board.cells * kBlock);
    layer.apply(input.data(), {.floats = output.data()}, scratch.get());
    CHECK_NEAR(output[activation_index(board.width + 1, 0, board.cells)] / (9 * kInputs), 1, 0.01);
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
