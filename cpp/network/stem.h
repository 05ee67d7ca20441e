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

  // The layer supplies the epilogue's bias.
  void apply(const Planes& planes, const Epilogue& epilogue, const Scratch& scratch,
             Workspace& workspace) const;

 private:
  void tabulate_bits(const Filters& filters);
  void tabulate_numbers(const Filters& filters);
  void select_entries(const Planes& planes, std::vector<int>& entries) const;
  void expand(const Planes& planes, Buffer<float>& floats) const;

  PlaneShape shape_;
  Board board_;
  const Kernels& kernels_;
  int outputs_;
  std::optional<ConvLayer> convolution_;  // in place of all that follows

  int groups_;
  int group_planes_;
  Buffer<float> table_;  // an entry for each group, and each value of its bits
  // A dense layer from the numbers to LookUp::initial.
  Buffer<float> number_weights_;
  Buffer<float> number_bias_;
  std::vector<int> bordered_cells_;  // where each cell lies in LookUp::entries
};

}  // namespace polygames::network
