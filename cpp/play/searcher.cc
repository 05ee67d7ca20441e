#include "cpp/play/searcher.h"

#include "cpp/alphabeta/search.h"
#include "cpp/play/results.h"

namespace polygames {
namespace {

class TreeSearcher final : public Searcher {
 public:
  TreeSearcher(Model& model, SearchParams params, const Playthrough& opening, uint64_t seed)
      : driver_(model, params, opening.position(model.history()), seed) {}

  void apply(Action action) override { driver_.search().apply(action); }
  const Position& root() const override { return driver_.search().root(); }
  void begin(Budget budget) override { driver_.search().begin(budget); }
  bool advance(Batcher& batcher) override { return driver_.advance(batcher); }
  const SearchResult& result() override { return driver_.search().result(); }
  SearchResult analysis() override { return with_variations(driver_.search()); }
  SearchDriver::Counts take_counts() override { return driver_.take_counts(); }

 private:
  SearchDriver driver_;
};

class AlphaBetaSearcher final : public Searcher {
 public:
  AlphaBetaSearcher(const TableModel& model, const Playthrough& opening, std::optional<Rng> noise)
      : search_(model, table_), noise_(noise) {
    search_.reset(opening);
  }

  void apply(Action action) override { search_.apply(action); }
  const Position& root() const override { return search_.root(); }

  void begin(Budget budget) override {
    budget_ = budget;
    // Self-play records their values, and here there is no tree in which to find those.
    budget_.values_forced_moves |= noise_.has_value();
    is_due_ = true;
    if (std::exchange(has_table_, true)) return table_.grow_older();
    // A few entries for each position that a search will store, which is one in about four.
    constexpr double kBytesPerNode = 16, kNodesPerSecond = 4e6, kMostBytes = 64 << 20;
    const double nodes = std::min(static_cast<double>(budget.simulations) * kNodes,
                                  budget.seconds > 0 ? budget.seconds * kNodesPerSecond : INFINITY);
    table_ = alphabeta::TranspositionTable(
        static_cast<size_t>(std::min(4 * kBytesPerNode * nodes, kMostBytes)));
  }

  // It searches in one go, and then lets its caller look up before the move is made.
  bool advance(Batcher& batcher) override {
    if (!std::exchange(is_due_, false)) return false;
    search_.run({.budget = budget_, .noise = noise_ ? &*noise_ : nullptr, .is_abandoned = [&] {
                   return batcher.is_abandoned();
                 }});
    queries_ += search_.nodes();
    return true;
  }

  const SearchResult& result() override { return result_ = search_.result(false); }
  SearchResult analysis() override { return search_.result(true); }
  SearchDriver::Counts take_counts() override { return {std::exchange(queries_, 0)}; }
  void report_to(const std::function<void(const alphabeta::InnerNode&)>& visit) override {
    search_.report_to(visit);
  }

 private:
  static constexpr double kNodes = alphabeta::kNodesPerSimulation;

  alphabeta::TranspositionTable table_{0};
  bool has_table_ = false;
  alphabeta::Search search_;
  std::optional<Rng> noise_;
  Budget budget_;
  bool is_due_ = false;
  SearchResult result_;
  uint64_t queries_ = 0;
};

}  // namespace

std::unique_ptr<Searcher> Searcher::make(Model& model, SearchParams params,
                                         const Playthrough& opening, uint64_t seed) {
  if (const auto* tables = dynamic_cast<const TableModel*>(&model)) {
    return std::make_unique<AlphaBetaSearcher>(
        *tables, opening, params.explore ? std::optional(Rng(seed)) : std::nullopt);
  }
  return std::make_unique<TreeSearcher>(model, params, opening, seed);
}

}  // namespace polygames
