// Turns stored positions into what a network trains on.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cpp/selfplay/targets.h"

namespace polygames {

// Row-major, with a row for each position.
template <class Item>
struct Array {
  Array(size_t rows, const std::vector<int>& row_shape) : shape{static_cast<ptrdiff_t>(rows)} {
    for (const int length : row_shape) row_length *= shape.emplace_back(length);
    items.resize(rows * row_length);
  }

  std::span<Item> row(size_t index) {
    return std::span(items).subspan(index * row_length, row_length);
  }

  std::vector<ptrdiff_t> shape;
  size_t row_length = 1;
  std::vector<Item> items;
};

struct Batch {
  Array<float> planes;                         // height x width x channels
  Array<uint8_t> legal;                        // for each column of the policy
  Array<int64_t> moves;                        // columns x EncoderInfo::move_terms: their logits
  std::map<std::string, Array<float>> labels;  // by target
};

// The policy has a column for each logit or, with move terms, for each of `most_moves` legal moves.
Batch make_batch(SampleReader reader, std::span<const Draw> draws, const Targets& targets,
                 size_t most_moves);

// For a table network, which would spend most of its time on a Batch's zeros.
struct PackedBatch {
  Array<uint8_t> planes;
  std::vector<int32_t> logits;  // of each term of each legal move, position after position
  std::vector<float> shares;    // of the policy, for each of those
  std::vector<int32_t> ends;    // of each position's
  std::vector<float> values;    // for the mover
  std::vector<float> bounds;    // see GameRecord::bounds
};

PackedBatch make_packed_batch(SampleReader reader, std::span<const Draw> draws);

std::vector<NetworkInput> make_inputs(SampleReader reader, std::span<const Draw> draws);

}  // namespace polygames
