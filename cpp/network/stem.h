// The first layer, which reads packed planes.
#pragma once

#include <optional>
#include <vector>

#include "cpp/network/layers.h"
#include "games/core/planes.h"

namespace polygames::network {

// What bits add to the cells around them is looked up in a table, and numbers, being the same in
// every cell, become a bias. Planes that do not suit this are expanded to floats and convolved.
class Stem {
 public:
  struct Workspace {
    Buffer<float> floats;  // the expanded planes, or LookUp::initial
    std::vector<int> entries;
  };

  Stem(Filters filters, const PlaneShape& shape, const Kernels& kernels);

  // Enables kInt8, for which the table is of shorts.
  void quantize();

  // The layer supplies the epilogue's bias.
  void apply(const Planes& planes, Precision precision, const Epilogue& epilogue,
             const Scratch& scratch, Workspace& workspace) const;

 private:
  template <class Number, class Convert>
  Buffer<Number> tabulate_bits(Convert convert) const;
  void tabulate_numbers();
  void select_entries(const Planes& planes, std::vector<int>& entries) const;
  void expand(const Planes& planes, Buffer<float>& floats) const;

  PlaneShape shape_;
  Board board_;
  const Kernels& kernels_;
  int outputs_;
  std::optional<ConvLayer> convolution_;  // in place of all that follows

  Filters filters_;
  int groups_ = 0;
  int group_planes_ = 0;
  // Each has an entry for each group, and each value of its bits.
  Buffer<float> float_table_;
  Buffer<int16_t> short_table_;
  Buffer<float> steps_;  // as in LookUp
  // A dense layer from the numbers to LookUp::initial.
  Buffer<float> number_weights_;
  Buffer<float> number_bias_;
  std::vector<int> bordered_cells_;  // where each cell lies in LookUp::entries
};

}  // namespace polygames::network
