#include "cpp/tables/layout.h"

#include <algorithm>
#include <stdexcept>

namespace polygames::tables {
namespace {

[[noreturn]] void refuse(const std::string& name) {
  throw std::invalid_argument("these weights are not a table network's for this game: see " + name);
}

std::vector<uint32_t> whole_numbers(const network::Weights& weights, const std::string& name,
                                    std::initializer_list<int> shape, int bound = 1 << kHashBits) {
  std::vector<uint32_t> numbers;
  for (const float value : tensor_of(weights, name, shape).values) {
    if (value < 0 || value >= static_cast<float>(bound)) refuse(name);
    numbers.push_back(static_cast<uint32_t>(value));
  }
  return numbers;
}

std::vector<Hash> hashes(const network::Weights& weights, const std::string& name,
                         std::initializer_list<int> shape) {
  std::vector<Hash> numbers = whole_numbers(weights, name, shape);
  for (Hash& number : numbers) number <<= 32 - kHashBits;
  return numbers;
}

int index_bits(const network::Weights& weights, const std::string& name,
               std::initializer_list<int> shape) {
  const auto rows = static_cast<uint32_t>(tensor_of(weights, name, shape).shape[0]);
  if (!std::has_single_bit(rows) || rows < 2 || rows > 1 << kHashBits) refuse(name);
  return std::countr_zero(rows);
}

}  // namespace

const network::Tensor& tensor_of(const network::Weights& weights, const std::string& name,
                                 std::initializer_list<int> shape) {
  const auto found = weights.find(name);
  const auto fits = [](int wanted, int length) { return wanted < 0 || wanted == length; };
  if (found == weights.end() || !std::ranges::equal(shape, found->second.shape, fits)) refuse(name);
  return found->second;
}

Layout::Layout(const network::Weights& weights, const EncoderInfo& encoder)
    : planes(encoder.planes),
      row_bits(index_bits(weights, "value.rows", {-1, kRowLanes})),
      move_bits(index_bits(weights, "moves.rows", {-1})),
      scales(tensor_of(weights, "layout.scales", {planes.channels()}).values),
      code_keys(hashes(weights, "layout.code_keys", {planes.channels()})),
      piece_keys(hashes(weights, "layout.piece_keys", {planes.channels()})),
      ray_length(tensor_of(weights, "layout.move_rays", {encoder.logits(), -1}).shape[1]),
      move_rays(whole_numbers(weights, "layout.move_rays", {-1, -1}, planes.cells())) {
  if (ray_length < 2) refuse("layout.move_rays");
  if (std::ranges::any_of(scales, [](float scale) { return scale <= 0; })) refuse("layout.scales");
  for (int plane = 0; plane < planes.bit_planes; ++plane) {
    const Rise keys{code_keys[plane], piece_keys[plane]};
    signed_keys.insert(signed_keys.end(), {keys, -keys});
  }
  if (weights.contains("layout.anchors")) {
    anchors = whole_numbers(weights, "layout.anchors", {-1}, planes.bit_planes);
    const int count = static_cast<int>(anchors.size());
    anchor_keys = hashes(weights, "layout.anchor_keys", {count, planes.cells()});
    const int each =
        tensor_of(weights, "layout.surroundings", {count, planes.cells(), -1}).shape[2];
    const auto places = whole_numbers(weights, "layout.surroundings", {-1, -1, -1}, first_tuple());
    const auto keys = hashes(weights, "layout.way_keys", {count, planes.cells(), each});
    for (size_t i = 0; i < places.size(); ++i) surroundings.push_back({places[i], keys[i]});
    reach = each;
  }
  move_salts =
      hashes(weights, "layout.move_salts", {encoder.logits(), static_cast<int>(move_rows())});
  const size_t first_sum = first_tuple() + anchors.size() * reach;
  first_hashes.resize(first_sum);
  const std::vector<Hash> salts = hashes(weights, "layout.tuple_salts", {-1});
  first_hashes.insert(first_hashes.end(), salts.begin(), salts.end());

  const int tuples = static_cast<int>(salts.size());
  const int members = tensor_of(weights, "layout.tuple_places", {tuples, -1}).shape[1];
  const auto places = whole_numbers(weights, "layout.tuple_places", {-1, -1}, first_tuple());
  const auto factors = whole_numbers(weights, "layout.tuple_keys", {tuples, members});
  std::vector<std::vector<Term>> by_place(first_tuple());
  for (size_t i = 0; i < places.size(); ++i) {
    if (factors[i] == 0) continue;
    by_place[places[i]].push_back({static_cast<uint32_t>(first_sum + i / members), factors[i]});
  }
  first_readers = {0};
  for (const std::vector<Term>& own : by_place) {
    readers.insert(readers.end(), own.begin(), own.end());
    first_readers.push_back(readers.size());
  }
}

}  // namespace polygames::tables
