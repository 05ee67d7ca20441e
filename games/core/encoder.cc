#include "games/core/encoder.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace polygames {
namespace {

std::vector<int> identity(int size) {
  std::vector<int> table(size);
  std::iota(table.begin(), table.end(), 0);
  return table;
}

bool permutes(std::vector<int> table, int size) {
  std::ranges::sort(table);
  return table == identity(size);
}

void complete_logits(Symmetry& symmetry, const EncoderInfo& info) {
  std::vector<int>& logits = symmetry.logits;
  if (logits.empty()) {
    for (int plane = 0; plane < info.policy_planes; ++plane) {
      for (const int cell : symmetry.cells) logits.push_back(plane * info.planes.cells() + cell);
    }
  }
  while (std::ssize(logits) < info.logits()) logits.push_back(static_cast<int>(logits.size()));
}

}  // namespace

Encoder::Encoder(EncoderInfo info) : info_(std::move(info)) {
  if (info_.logits() < 1 || info_.logits() > kMaxLogits) {
    throw std::logic_error("an encoder needs 1 to " + std::to_string(kMaxLogits) + " logits");
  }
  const int cells = info_.planes.cells();
  info_.symmetries.insert(info_.symmetries.begin(), Symmetry{identity(cells)});
  for (Symmetry& symmetry : info_.symmetries) {
    complete_logits(symmetry, info_);
    if (!permutes(symmetry.cells, cells) || !permutes(symmetry.logits, info_.logits())) {
      throw std::logic_error("a symmetry must permute the cells and the logits");
    }
    if ((!symmetry.fields.empty() && !permutes(symmetry.fields, info_.planes.field_planes)) ||
        (!symmetry.bits.empty() && !permutes(symmetry.bits, info_.planes.bit_planes))) {
      throw std::logic_error("a symmetry must permute the planes");
    }
  }
}

}  // namespace polygames
