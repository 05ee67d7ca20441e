#pragma once

#include <atomic>

#include "cpp/evaluator/evaluator.h"
#include "cpp/tables/network.h"

namespace polygames {

// A table network. Its search is alpha-beta, which asks the network itself.
class TableModel final : public Model {
 public:
  // Throws std::invalid_argument unless two players see all, one's gain is the other's loss, and
  // the encoder reads no earlier position.
  TableModel(std::shared_ptr<const Game> game, std::shared_ptr<const Encoder> encoder,
             const network::Kernels& kernels);

  std::unique_ptr<Evaluator> new_evaluator() override;
  // With the latest weights. Throws if there are none.
  std::shared_ptr<const tables::Network> network() const;
  const network::Kernels& kernels() const { return kernels_; }

 private:
  void load(network::Weights weights, std::span<const NetworkInput> samples) override;

  const network::Kernels& kernels_;
  mutable std::atomic_flag busy_;  // a mutex would not build for WebAssembly
  std::shared_ptr<const tables::Network> network_;
};

// One thread's way to run a TableModel, which must outlive it.
class TableRunner {
 public:
  explicit TableRunner(const TableModel& model)
      : model_(model), planes_(model.encoder()->info().planes) {}

  // Takes the latest weights. It must be called first.
  void refresh();
  // For the player to move.
  int score(const Position& position) {
    const Player mover = position.state().player();
    model_.encoder()->encode(position, mover, planes_);
    return score(planes_, mover);
  }
  // Each viewer has an accumulator, as its planes change least from its own last.
  int score(const Planes& planes, Player viewer) {
    last_ = &accumulators_[viewer];
    return last_->score(planes);
  }
  // In the position that it last scored.
  int logit(Logit logit) const { return last_->logit(logit); }

 private:
  const TableModel& model_;
  uint64_t version_ = 0;
  Planes planes_;
  std::vector<tables::Accumulator> accumulators_;
  tables::Accumulator* last_ = nullptr;
};

}  // namespace polygames
