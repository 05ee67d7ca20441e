#include "cpp/network/training/losses.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

struct Choice {
  ptrdiff_t column;  // among all samples'
  float logit = 0, odds = 0;
};

}  // namespace

double cross_entropy(std::span<float> outputs, const Choices& choices, float weight) {
  const size_t width = outputs.size() / choices.batch;
  require(choices.terms != nullptr || width == static_cast<size_t>(choices.columns),
          "each output needs a label");
  const float scale = weight / static_cast<float>(choices.batch);
  std::vector<Choice> legal;
  double loss = 0;
  for (ptrdiff_t sample = 0; sample < choices.batch; ++sample) {
    const std::span<float> row = outputs.subspan(sample * width, width);
    const ptrdiff_t first = sample * choices.columns;
    const auto for_each_term = [&](ptrdiff_t column, auto visit) {
      if (choices.terms == nullptr) return visit(row[column - first]);
      for (int i = 0; i < choices.terms_each; ++i) {
        const auto place = static_cast<size_t>(choices.terms[column * choices.terms_each + i]);
        require(place < width, "a place is out of range");
        visit(row[place]);
      }
    };
    legal.clear();
    float highest = -std::numeric_limits<float>::infinity(), odds = 0, shares = 0;
    for (ptrdiff_t column = first; column < first + choices.columns; ++column) {
      if (choices.legal != nullptr && !choices.legal[column]) continue;
      Choice& own = legal.emplace_back(Choice{column});
      for_each_term(column, [&](float term) { own.logit += term; });
      highest = std::max(highest, own.logit);
    }
    for (Choice& own : legal) {
      odds += own.odds = std::exp(own.logit - highest);
      shares += choices.shares[own.column];
      loss += choices.shares[own.column] * (highest - own.logit);
    }
    loss += shares * std::log(odds);
    std::ranges::fill(row, 0.0F);
    for (const Choice& own : legal) {
      const float slope = scale * (shares * own.odds / odds - choices.shares[own.column]);
      for_each_term(own.column, [&](float& term) { term += slope; });
    }
  }
  return loss / choices.batch;
}

double squared_error(std::span<float> outputs, const float* labels, float weight) {
  const auto count = static_cast<float>(outputs.size());
  double loss = 0;
  for (float& output : outputs) {
    const float value = std::tanh(output), error = value - *labels++;
    loss += error * error;
    output = 2 * weight / count * error * (1 - value * value);
  }
  return loss / count;
}

double binary_cross_entropy(float* outputs, const LaterPlanes& later, float weight) {
  const auto [batch, cells, positions, planes, label_planes, labels] = later;
  const double count = 1.0 * batch * cells * positions * planes;
  const auto scale = static_cast<float>(weight / count);
  double loss = 0, product = 1;  // of many terms, which then share one logarithm
  for (ptrdiff_t sample = 0; sample < batch; ++sample) {
    for (int cell = 0; cell < cells; ++cell) {
      for (int position = 0; position < positions; ++position) {
        const float* own = labels + ((sample * positions + position) * cells + cell) * label_planes;
        for (int plane = 0; plane < planes; ++plane, ++outputs) {
          const float logit = *outputs, label = std::min(std::max(own[plane], 0.0F), 1.0F);
          const float odds = std::exp(-std::abs(logit));
          loss += (logit + std::abs(logit)) / 2 - logit * label;
          *outputs = scale * (0.5F + std::copysign(1 / (1 + odds) - 0.5F, logit) - label);
          product *= 1 + odds;
          if (product > 1e300) loss += std::log(std::exchange(product, 1));
        }
      }
    }
  }
  return (loss + std::log(product)) / count;
}

}  // namespace polygames::network::training
