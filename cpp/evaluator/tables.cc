#include "cpp/evaluator/tables.h"

#include <stdexcept>

namespace polygames {
namespace {

class TableEvaluator final : public Evaluator {
 public:
  explicit TableEvaluator(const TableModel& model) : runner_(model) {}

  void begin(std::span<Query* const> queries) override {
    runner_.refresh();
    for (Query* query : queries) {
      const auto score = static_cast<float>(runner_.score(query->input.planes, 0));
      const float value = std::tanh(score / tables::kScoreUnit);
      query->value = {{value, -value}};
      query->logits.clear();
      for (const Logit logit : query->input.legal) {
        query->logits.push_back(static_cast<float>(runner_.logit(logit)) / tables::kLogitUnit);
      }
    }
  }

 private:
  TableRunner runner_;
};

template <class Use>
void holding(std::atomic_flag& flag, Use use) {
  while (flag.test_and_set(std::memory_order_acquire)) {
  }
  use();
  flag.clear(std::memory_order_release);
}

}  // namespace

TableModel::TableModel(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
                       const network::Kernels& kernels)
    : Model(std::move(game), std::move(encoder)), kernels_(kernels) {
  const GameInfo& info = this->game()->info();
  if (!info.is_two_player_zero_sum() || info.hides_information || history() > 0) {
    throw std::invalid_argument("a table network is for one position of an open game for two");
  }
}

std::unique_ptr<Evaluator> TableModel::new_evaluator() {
  return std::make_unique<TableEvaluator>(*this);
}

std::shared_ptr<const tables::Network> TableModel::network() const {
  std::shared_ptr<const tables::Network> latest;
  holding(busy_, [&] { latest = network_; });
  if (!latest) throw std::runtime_error("the model has been given no weights");
  return latest;
}

void TableModel::load(network::Weights weights, std::span<const NetworkInput> /*samples*/) {
  auto next = std::make_shared<const tables::Network>(weights, encoder()->info(), kernels_);
  holding(busy_, [&] { network_.swap(next); });
}

void TableRunner::refresh() {
  const uint64_t version = model_.version();
  if (version == version_ && !accumulators_.empty()) return;
  accumulators_ = std::vector(2, tables::Accumulator(model_.network()));
  version_ = version;
}

}  // namespace polygames
