#include "cpp/tables/gradients.h"

#include <algorithm>

namespace polygames::tables {
namespace {

void add_scaled(const float* source, float scale, float* target) {
  for (int i = 0; i < kRowLanes; ++i) target[i] += scale * source[i];
}

}  // namespace

void Gradients::add(const Sample& sample, float weight, const Parameters<const float>& parameters,
                    const Parameters<float>& sums, Losses& losses) {
  planes_.unpack(sample.packed_planes);
  inputs_.bits.clear();
  inputs_.levels.clear();
  hashes_.clear();
  inputs_ = hashes_.show(planes_, std::move(inputs_));
  losses.value += weight * add_value(sample, weight, parameters, sums);
  if (sample.logits.size() > terms_) {
    losses.policy += weight * add_policy(sample, weight, parameters, sums);
  }
}

float Gradients::add_value(const Sample& sample, float weight,
                           const Parameters<const float>& parameters,
                           const Parameters<float>& sums) {
  rows_.resize(hashes_.tuples().size());
  std::ranges::transform(hashes_.tuples(), rows_.begin(),
                         [&](Hash hash) { return layout_.row_of(hash); });
  const std::vector<uint32_t>& bits = inputs_.bits;
  float lanes[kRowLanes]{};
  std::fill_n(lanes, kGates, kGateBias);
  kernels_.sum_rows(parameters.rows, rows_.data(), std::ssize(rows_), lanes);
  kernels_.sum_rows(parameters.input_rows, bits.data(), std::ssize(bits), lanes);
  for (auto& [input, level] : inputs_.levels) {
    level /= layout_.scales[layout_.plane_of(input)];
    add_scaled(parameters.input_rows + input * kRowLanes, level, lanes);
  }
  float output = 0;
  for (int i = 0; i < kGates; ++i) {
    lanes[i] = std::clamp(lanes[i], 0.0f, kMostGate);
    output += lanes[i] * lanes[kGates + i];
  }
  output *= kOutputScale;

  const float odds = std::exp(-2 * std::abs(output));
  const float error = std::copysign((1 - odds) / (1 + odds), output) - sample.value;
  if (error * sample.bound > 0) return 0;
  float slopes[kRowLanes];
  for (int i = 0; i < kGates; ++i) {
    slopes[i] = lanes[i] > 0 && lanes[i] < kMostGate
                    ? weight * kOutputScale * error * lanes[kGates + i]
                    : 0;
    slopes[kGates + i] = weight * kOutputScale * error * lanes[i];
  }
  kernels_.add_to_rows(sums.rows, rows_.data(), std::ssize(rows_), slopes);
  kernels_.add_to_rows(sums.input_rows, bits.data(), std::ssize(bits), slopes);
  for (const auto& [input, level] : inputs_.levels) {
    add_scaled(slopes, level, sums.input_rows + input * kRowLanes);
  }
  // The divergence of a win's chance from the target's.
  const auto surprise = [](float p) { return p > 0 ? p * std::log(p) : 0; };
  return std::abs(output) + std::log(1 + odds) - sample.value * output +
         surprise((1 + sample.value) / 2) + surprise((1 - sample.value) / 2);
}

float Gradients::add_policy(const Sample& sample, float weight,
                            const Parameters<const float>& parameters,
                            const Parameters<float>& sums) {
  const size_t moves = sample.logits.size() / terms_;
  const auto terms_of = [&](size_t move) { return sample.logits.subspan(move * terms_, terms_); };
  logits_.resize(moves);
  const size_t each = layout_.move_rows();
  rows_.resize(sample.logits.size() * each);
  uint32_t* row = rows_.data();
  float loss = 0;
  for (size_t move = 0; move < moves; ++move) {
    float sum = 0;
    for (const int32_t logit : terms_of(move)) {
      sum += parameters.move_biases[logit];
      hashes_.for_each_move_row(logit,
                                [&](uint32_t own) { sum += parameters.move_rows[*row++ = own]; });
    }
    logits_[move] = sum;
    loss -= sample.shares[move * terms_] * sum;
  }
  const float highest = std::ranges::max(logits_);
  float total = 0;
  for (float& logit : logits_) total += logit = std::exp(logit - highest);
  row = rows_.data();
  for (size_t move = 0; move < moves; ++move) {
    const float slope = weight * (logits_[move] / total - sample.shares[move * terms_]);
    for (const int32_t logit : terms_of(move)) {
      sums.move_biases[logit] += slope;
      for (size_t i = 0; i < each; ++i) sums.move_rows[*row++] += slope;
    }
  }
  return loss + highest + std::log(total);
}

}  // namespace polygames::tables
