// A table network's losses on a batch, and their gradients, in floats.
#pragma once

#include "cpp/tables/layout.h"

namespace polygames::tables {

// In the shapes that the layout gives them.
template <class Number>
struct Parameters {
  Number* rows;
  Number* input_rows;  // each with its plane's added
  Number* move_rows;
  Number* move_biases;
};

struct Sample {
  const uint8_t* packed_planes;
  // For each term of each legal move. The first term has the move's share of the policy.
  std::span<const int32_t> logits;
  const float* shares;
  float value;
  float bound;  // 1 if the true value is at least that, -1 if at most, and else 0
};

struct Losses {
  double policy = 0;
  double value = 0;
};

class Gradients {
 public:
  Gradients(const Layout& layout, int terms, const network::Kernels& kernels)
      : layout_(layout), terms_(terms), kernels_(kernels) {}

  // Adds the sample's, times `weight`, to `sums` and `losses`.
  void add(const Sample& sample, float weight, const Parameters<const float>& parameters,
           const Parameters<float>& sums, Losses& losses);

 private:
  struct Inputs {
    void bit(size_t input, bool /*is_cleared*/) { bits.push_back(input); }
    void level(int input, int rise) { levels.emplace_back(input, rise); }
    static void tuple(Hash /*before*/, Hash /*after*/) {}

    std::vector<uint32_t> bits;
    std::vector<std::pair<int, float>> levels;
  };

  float add_value(const Sample& sample, float weight, const Parameters<const float>& parameters,
                  const Parameters<float>& sums);
  float add_policy(const Sample& sample, float weight, const Parameters<const float>& parameters,
                   const Parameters<float>& sums);

  const Layout& layout_;
  size_t terms_;
  const network::Kernels& kernels_;
  Planes planes_{layout_.planes};
  Hashes hashes_{layout_};
  Inputs inputs_;
  std::vector<uint32_t> rows_;
  std::vector<float> logits_;
};

}  // namespace polygames::tables
