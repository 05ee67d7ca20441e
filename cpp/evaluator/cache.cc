#include "cpp/evaluator/cache.h"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

namespace polygames {
namespace {

constexpr int kMostMovesCached = 400;

const Encoder& encoder_of(const Model& model) {
  if (model.encoder() == nullptr) throw std::invalid_argument("only a network can be cached");
  return *model.encoder();
}

}  // namespace

class CachedEvaluator final : public Evaluator {
 public:
  explicit CachedEvaluator(CachedModel& cache)
      : cache_(cache),
        inner_(cache.inner_->new_evaluator()),
        symmetries_(cache.encoder()->info().symmetries),
        moves_bit_planes_(std::ranges::any_of(
            symmetries_, [](const Symmetry& own) { return !own.bits.empty(); })),
        plain_planes_(cache.encoder()->info().planes.bit_planes -
                      cache.encoder()->info().feature_planes),
        turned_(cache.encoder()->info().planes),
        hashes_(symmetries_.size()),
        legal_bits_(cache.encoder()->info().logits() / 64 + 1),
        action_of_logit_(cache.encoder()->info().logits()) {}

  void begin(std::span<Query* const> queries) override {
    version_ = static_cast<uint32_t>(cache_.version());
    misses_.clear();
    keys_.clear();
    for (Query* query : queries) {
      Planes& planes = query->input.planes;
      const auto [symmetry, hash] = least_image(planes);
      uint64_t legal_hash = 0;
      for (Logit& logit : query->input.legal) {
        logit = static_cast<Logit>(symmetry->logits[logit]);
        legal_hash += mix(logit + kGoldenGamma);
      }
      const uint64_t plain = mix(combine(hash, legal_hash));
      const size_t index = ((plain >> 32) * cache_.entries_.size()) >> 32;
      __builtin_prefetch(&cache_.entries_[index], 1);
      __builtin_prefetch(&cache_.logits_[index * cache_.most_moves_], 1);
      if (symmetry != symmetries_.data()) {
        turned_.assign_permuted(planes, symmetry->cells, symmetry->fields, symmetry->bits);
        std::swap(turned_, planes);
      }
      const auto features = planes.words().subspan(plain_planes_ * planes.words_per_plane());
      const Key key{index, hash_bytes(plain, features.data(), features.size_bytes())};
      query->cached = find(key, *query);
      if (query->cached) continue;
      misses_.push_back(query);
      keys_.push_back(key);
    }
    if (!misses_.empty()) inner_->begin(misses_);
  }

  void finish() override {
    if (!misses_.empty()) inner_->finish();
    for (size_t i = 0; i < misses_.size(); ++i) store(keys_[i], *misses_[i]);
  }

  void abandon() noexcept override { inner_->abandon(); }

 private:
  struct Key {
    size_t index;  // of its entry
    uint64_t hash;
  };

  // Of the images of `planes`, the one with the lowest hash, and that hash. It leaves out input
  // features, which would take long and break no tie.
  std::pair<const Symmetry*, uint64_t> least_image(const Planes& planes) {
    const size_t count = symmetries_.size();
    const std::span<const float> numbers = planes.numbers();
    std::ranges::fill(hashes_, hash_bytes(0, numbers.data(), numbers.size_bytes()));
    for (int plane = 0; plane < plain_planes_; ++plane) {
      size_t first = 0;
      for (; first + 8 <= count; first += 8) hash_plane<8>(planes, plane, first);
      for (; first + 2 <= count; first += 2) hash_plane<2>(planes, plane, first);
      if (first < count) hash_plane<1>(planes, plane, first);
    }
    const int fields = planes.shape().field_planes;
    for (int cell = 0; fields > 0 && cell < planes.shape().cells(); ++cell) {
      const std::span<const float> own = planes.fields().subspan(cell * fields, fields);
      const uint64_t content = hash_bytes(0, own.data(), own.size_bytes());
      const uint64_t* codes = &cache_.cell_codes_[cell * count];
      for (size_t i = 0; i < count; ++i) {
        const std::vector<int>& order = symmetries_[i].fields;
        hashes_[i] += mix((order.empty() ? content : permuted_hash(own, order)) ^ codes[i]);
      }
    }
    const auto least = std::ranges::min_element(hashes_);
    return {&symmetries_[least - hashes_.begin()], *least};
  }

  // Adds a bit plane to the hashes of some images. A fixed count of sums stays in registers.
  template <size_t Count>
  void hash_plane(const Planes& planes, int plane, size_t first) {
    std::array<uint64_t, Count> sums{};
    const uint64_t* codes = &cache_.cell_codes_[first];
    const size_t stride = symmetries_.size();
    planes.for_each(plane, [&](int cell) {
      for (size_t i = 0; i < Count; ++i) sums[i] ^= codes[cell * stride + i];
    });
    for (size_t i = 0; i < Count; ++i) {
      uint64_t& hash = hashes_[first + i];
      const std::vector<int>& order = symmetries_[first + i].bits;
      hash = moves_bit_planes_ ? hash + mix(sums[i] ^ mix(~(order.empty() ? plane : order[plane])))
                               : combine(hash, sums[i]);
    }
  }

  // Of one cell's fields, once each has gone to its destination.
  uint64_t permuted_hash(std::span<const float> fields, const std::vector<int>& destination) {
    cell_fields_.resize(fields.size());
    for (size_t i = 0; i < fields.size(); ++i) cell_fields_[destination[i]] = fields[i];
    return hash_bytes(0, cell_fields_.data(), fields.size_bytes());
  }

  bool find(const Key& key, Query& query) {
    return with_entry(key, query, [&](CachedModel::Entry& entry, float* logits) {
      if (entry.key != key.hash || version_ - entry.version > cache_.max_age(version_))
        return false;
      query.value = entry.value;
      query.logits.resize(query.input.legal.size());
      in_logit_order(query, [&](int action) { query.logits[action] = *logits++; });
      return true;
    });
  }

  void store(const Key& key, const Query& query) {
    with_entry(key, query, [&](CachedModel::Entry& entry, float* logits) {
      entry.key = key.hash;
      entry.version = version_;
      entry.value = query.value;
      in_logit_order(query, [&](int action) { *logits++ = query.logits[action]; });
      return true;
    });
  }

  template <class Use>
  bool with_entry(const Key& key, const Query& query, Use use) {
    if (query.input.legal.size() > cache_.most_moves_) return false;
    CachedModel::Entry& entry = cache_.entries_[key.index];
    if (entry.busy.test_and_set(std::memory_order_acquire)) return false;
    const bool used = use(entry, &cache_.logits_[key.index * cache_.most_moves_]);
    entry.busy.clear(std::memory_order_release);
    return used;
  }

  // Visits the index of each action, in an order that all images of the position share.
  template <class Visit>
  void in_logit_order(const Query& query, Visit visit) {
    for (int action = 0; const Logit logit : query.input.legal) {
      legal_bits_[logit / 64] |= uint64_t{1} << (logit % 64);
      action_of_logit_[logit] = action++;
    }
    for (size_t i = 0; i < legal_bits_.size(); ++i) {
      for (uint64_t& word = legal_bits_[i]; word != 0; word &= word - 1) {
        visit(action_of_logit_[64 * i + std::countr_zero(word)]);
      }
    }
  }

  CachedModel& cache_;
  std::unique_ptr<Evaluator> inner_;
  const std::vector<Symmetry>& symmetries_;
  bool moves_bit_planes_;
  int plain_planes_;      // the bit planes that are not input features
  uint32_t version_ = 0;  // as it was before the inner model was asked
  Planes turned_;
  std::vector<uint64_t> hashes_;
  std::vector<float> cell_fields_;
  std::vector<uint64_t> legal_bits_;
  std::vector<int> action_of_logit_;
  std::vector<Query*> misses_;
  std::vector<Key> keys_;
};

CachedModel::CachedModel(std::shared_ptr<Model> inner, size_t bytes, uint32_t max_age)
    : Model(*inner),
      inner_(std::move(inner)),
      max_age_(max_age),
      most_moves_(std::min(
          {game()->info().max_actions, encoder_of(*inner_).info().logits(), kMostMovesCached})),
      entries_(
          std::clamp<size_t>(bytes / (sizeof(Entry) + most_moves_ * sizeof(float)), 1, UINT32_MAX)),
      logits_(entries_.size() * most_moves_) {
  const EncoderInfo& info = encoder_of(*inner_).info();
  for (int cell = 0; cell < info.planes.cells(); ++cell) {
    for (const Symmetry& symmetry : info.symmetries) {
      cell_codes_.push_back(hash_of(symmetry.cells[cell]));
    }
  }
}

std::unique_ptr<Evaluator> CachedModel::new_evaluator() {
  return std::make_unique<CachedEvaluator>(*this);
}

void CachedModel::load(network::Weights weights, std::span<const NetworkInput> samples) {
  inner_->update(std::move(weights), samples);
}

}  // namespace polygames
