#pragma once

#include "cpp/alphabeta/negamax.h"
#include "cpp/play/search_driver.h"
#include "games/core/playthrough.h"

namespace polygames {

// One game's search, on one thread: alpha-beta for a table network, and otherwise a tree search.
class Searcher {
 public:
  // The model must outlive it.
  static std::unique_ptr<Searcher> make(Model& model, SearchParams params,
                                        const Playthrough& opening, uint64_t seed);
  virtual ~Searcher() = default;

  // Moves the root on, and keeps what it knows.
  virtual void apply(Action action) = 0;
  virtual const Position& root() const = 0;

  virtual void begin(Budget budget) = 0;
  // As SearchDriver::advance.
  virtual bool advance(Batcher& batcher) = 0;
  virtual const SearchResult& result() = 0;
  // With each candidate's line.
  virtual SearchResult analysis() = 0;
  virtual SearchDriver::Counts take_counts() = 0;

  // Asks for those within each search, if it has any that are worth learning from.
  virtual void report_to(const std::function<void(const alphabeta::InnerNode&)>& /*visit*/) {}
};

}  // namespace polygames
