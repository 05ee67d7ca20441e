#include <cstdlib>
#include <string>

#include "cpp/network/dispatch.h"
#include "cpp/network/reference.h"
#include "tests/cpp/check.h"

namespace polygames::network {
namespace {

TEST(every_set_of_kernels_matches_the_reference) {
  for (const Kernels* kernels : supported_kernels()) {
    for (const int channels : {16, 32, 48}) {
      for (const auto& [width, height] :
           {std::pair(1, 1), {1, 5}, {4, 1}, {2, 2}, {7, 6}, {9, 9}}) {
        CHECK_THAT(matches_reference(*kernels, width, height, channels),
                   std::string(kernels->name) + " at " + std::to_string(width) + "x" +
                       std::to_string(height) + "x" + std::to_string(channels));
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
