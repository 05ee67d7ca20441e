#include "cpp/network/training/conv_norm.h"

namespace polygames::network::training {
namespace {

constexpr int kArea = kTaps * kTaps;

}  // namespace

ConvNorm::ConvNorm(Context& context, int inputs, int outputs, Rows gradient)
    : context_(context),
      inputs_(inputs),
      outputs_(outputs),
      filters_(context.add_parameter({outputs, kTaps, kTaps, inputs})),
      norm_(context, context.shape.batch, context.cells(), outputs),
      by_input_(context.arena.allocate(inputs * kArea * padded(outputs))),
      by_output_(context.arena.allocate(outputs * kArea * padded(inputs))),
      filter_gradients_(context.arena.rows(context.threads, inputs * kArea * padded(outputs))),
      convolved_(context.boards(outputs)),
      gradient_(gradient) {}

void ConvNorm::forward(Source& source) {
  pack_filters();
  context_.on_each_thread([&](Worker& worker) { forward(source, worker); });
  norm_.finish_forward();
}

void ConvNorm::forward(Source& source, Worker& worker) {
  Winograd& winograd = worker.winograd;
  winograd.begin_forward(inputs_, outputs_, by_input_);
  for (Slice slice = worker.first_slice(); slice.size() > 0; slice = worker.after(slice)) {
    for (int i = 0; i < slice.size(); ++i) {
      winograd.set_input(i, source.compute(worker, slice.begin + i));
    }
    Upcoming upcoming;
    source.before_compute(worker.after(slice), upcoming);
    upcoming.add(convolved_, slice);
    winograd.forward(slice.size(), upcoming);
    for (int i = 0; i < slice.size(); ++i) {
      winograd.get_output(i, convolved_[slice.begin + i]);
      norm_.measure(slice.begin + i, convolved_[slice.begin + i]);
    }
  }
}

void ConvNorm::activate(int sample, const float* bias, const float* skip, float* output) const {
  norm_.activate(convolved_[sample], bias, skip, output);
}

void ConvNorm::propagate(int sample, const float* output, const float* gradient,
                         const float* more) {
  norm_.propagate(sample, convolved_[sample], output, gradient, more, gradient_[sample]);
}

void ConvNorm::backward(Source& source) {
  norm_.begin_backward();
  context_.on_each_thread([&](Worker& worker) { backward(source, worker); });
  sum_filter_gradients();
}

void ConvNorm::backward(Source& source, Worker& worker) {
  Winograd& winograd = worker.winograd;
  winograd.begin_backward(inputs_, outputs_, source.wants_gradient() ? by_output_ : nullptr);
  for (Slice slice = worker.first_slice(); slice.size() > 0; slice = worker.after(slice)) {
    for (int i = 0; i < slice.size(); ++i) {
      const int sample = slice.begin + i;
      norm_.input_gradient(convolved_[sample], gradient_[sample], worker.gradient);
      winograd.set_output_gradient(i, worker.gradient);
      winograd.set_input(i, source.recall(worker, sample));
    }
    Upcoming upcoming;
    source.before_recall(worker.after(slice), upcoming);
    upcoming.add(convolved_, worker.after(slice));
    upcoming.add(gradient_, worker.after(slice));
    source.before_propagate(slice, upcoming);
    winograd.backward(slice.size(), upcoming);
    if (!source.wants_gradient()) continue;
    for (int i = 0; i < slice.size(); ++i) {
      winograd.get_input_gradient(i, worker.gradient);
      source.propagate(worker, slice.begin + i, worker.gradient);
    }
  }
  winograd.get_filter_gradient(filter_gradients_[worker.index]);
}

void ConvNorm::pack_filters() {
  copy({filters_.values, inputs_}, outputs_ * kArea, inputs_, {by_output_, padded(inputs_)});
  for (int tap = 0; tap < kArea; ++tap) {
    transpose({filters_.values + tap * inputs_, kArea * inputs_}, outputs_, inputs_,
              {by_input_ + tap * padded(outputs_), kArea * padded(outputs_)});
  }
}

void ConvNorm::sum_filter_gradients() {
  const float* total = sum_into_first(filter_gradients_, context_.threads);
  for (int tap = 0; tap < kArea; ++tap) {
    transpose({total + tap * padded(outputs_), kArea * padded(outputs_)}, inputs_, outputs_,
              {filters_.gradient + tap * inputs_, kArea * inputs_});
  }
}

}  // namespace polygames::network::training
