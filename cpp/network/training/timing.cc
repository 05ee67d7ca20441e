#include "cpp/network/training/timing.h"

#include <ctime>

namespace polygames::network::training {
namespace {

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

template <class Work>
double calls_per_second(double seconds, const Work& work) {
  work();
  const double start = thread_seconds();
  for (double calls = 1;; ++calls) {
    work();
    if (const double spent = thread_seconds() - start; spent > seconds) return calls / spent;
  }
}

}  // namespace

std::map<std::string, double> time_kernels(const Shape& shape, const Kernels& kernels,
                                           double seconds) {
  const int inputs = shape.planes, outputs = shape.channels;
  Context context(shape, kernels, 1);
  const Tiling& tiling = context.tiling;
  // All is zero, and stays so, which takes as long as any other number.
  const float* filters = context.arena.allocate(padded(inputs) * kTaps * kTaps * padded(outputs));
  const Rows input = context.boards(inputs), output = context.boards(outputs);
  const double flops = 2.0 * tiling.slice * tiling.tiles() * tiling.points() * inputs * outputs;

  std::map<std::string, double> rates;
  context.on_each_thread([&](Worker& worker) {
    Winograd& winograd = worker.winograd;
    Prefetches none{};
    winograd.begin_forward(inputs, outputs, filters);
    const auto forward = [&] { winograd.forward(tiling.slice, none); };
    rates["forward products"] = flops * calls_per_second(seconds, forward);
    rates["forward convolution"] = flops * calls_per_second(seconds, [&] {
      for (int i = 0; i < tiling.slice; ++i) winograd.set_input(i, input[i]);
      forward();
      for (int i = 0; i < tiling.slice; ++i) winograd.get_output(i, output[i]);
    });

    winograd.begin_backward(inputs, outputs, filters);
    const auto backward = [&] { winograd.backward(tiling.slice, none); };
    rates["backward products"] = 2 * flops * calls_per_second(seconds, backward);
    rates["backward convolution"] = 2 * flops * calls_per_second(seconds, [&] {
      for (int i = 0; i < tiling.slice; ++i) {
        winograd.set_output_gradient(i, output[i]);
        winograd.set_input(i, input[i]);
      }
      backward();
      for (int i = 0; i < tiling.slice; ++i) winograd.get_input_gradient(i, input[i]);
    });
  });
  return rates;
}

}  // namespace polygames::network::training
