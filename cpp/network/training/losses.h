// The losses of pypolygames/models/targets.py. Each returns its mean over the batch, and replaces
// the network's outputs by the gradient of `weight` times that.
#pragma once

#include <cstdint>
#include <span>

namespace polygames::network::training {

// Of each sample, there are so many columns.
struct Choices {
  int batch, columns;
  const float* shares;
  const bool* legal = nullptr;  // if not all are
  // If not null: each column's logit is the sum of so many outputs, by their places.
  const int64_t* terms = nullptr;
  int terms_each = 1;
};

// Throws std::invalid_argument for a place out of range.
double cross_entropy(std::span<float> outputs, const Choices& choices, float weight);

// Of the outputs' tanh.
double squared_error(std::span<float> outputs, const float* labels, float weight);

// The outputs are [batch][cells][positions][planes], and the labels
// [batch][positions][cells][label planes], of which the first count, clamped to lie from 0 to 1.
struct LaterPlanes {
  int batch, cells, positions, planes, label_planes;
  const float* labels;
};

double binary_cross_entropy(float* outputs, const LaterPlanes& later, float weight);

}  // namespace polygames::network::training
