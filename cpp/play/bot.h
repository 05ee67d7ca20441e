#pragma once

#include <optional>
#include <string>
#include <variant>

#include "cpp/play/searcher.h"

namespace polygames {

// Gives a game up: a resignation, or a forfeit for a fault.
struct Concession {
  bool is_forfeit = false;
  std::string reason;
};

using Decision = std::variant<Action, Concession>;

// A player in one game.
class Bot {
 public:
  virtual ~Bot() = default;

  // Every move, its own and chance's included.
  virtual void observe(Action /*action*/) {}
  // On its turn, again and again until it decides. In between, the caller evaluates `batcher`.
  virtual std::optional<Decision> decide(const Playthrough& game, Batcher& batcher) = 0;
};

// One that can tell what it has found.
class AnalysingBot : public Bot {
 public:
  // Once it has decided in this position. Each candidate has its line.
  virtual SearchResult analysis(const Playthrough& game) = 0;
};

// Keeps what it knows from move to move. The model must outlive it.
class SearchBot : public AnalysingBot {
 public:
  SearchBot(Model& model, SearchParams params, Budget budget, const Playthrough& opening,
            uint64_t seed)
      : searcher_(Searcher::make(model, params, opening, seed)), budget_(budget) {}

  void observe(Action action) override { searcher_->apply(action); }
  std::optional<Decision> decide(const Playthrough& game, Batcher& batcher) final;
  SearchResult analysis(const Playthrough& /*game*/) final { return searcher_->analysis(); }

  Searcher& searcher() { return *searcher_; }

 private:
  virtual Budget next_budget() { return budget_; }
  // The index of the candidate to play.
  virtual int choose(const SearchResult& result) { return result.choice; }

  std::unique_ptr<Searcher> searcher_;
  Budget budget_;
  bool searching_ = false;
};

}  // namespace polygames
