#include "cpp/selfplay/searcher.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {

void Batcher::add(Model& model, Query& query) {
  auto group = std::ranges::find(groups_, &model, &Group::model);
  if (group == groups_.end()) group = groups_.insert(group, {&model, model.new_evaluator(), {}});
  group->queries.push_back(&query);
}

void Batcher::evaluate() {
  for (Group& group : groups_) {
    if (!group.queries.empty()) group.evaluator->evaluate(group.queries);
    group.queries.clear();
  }
}

Searcher::Searcher(Model& model, SearchParams params)
    : model_(model),
      search_(*model.game(), params, model.history()),
      query_(model.game()->start(), model.history()) {
  if (model.encoder() == nullptr) return;
  if (!search_.uses_priors()) {
    throw std::invalid_argument("pure MCTS takes its values from playouts, not from a network");
  }
  query_.input.planes = Planes(model.encoder()->info().planes);
}

void Searcher::reset(const Position& root, uint64_t seed) {
  search_.reset(root, seed);
  query_.rng = Rng(~seed);
  asking_for_ = kNobody;
}

bool Searcher::advance(Batcher& batcher) {
  if (asking_for_ != kNobody) {
    query_.value = query_.value.by_seat(asking_for_, model_.game()->info().players);
    search_.take(query_);
    ++counts_.queries;
    counts_.cache_hits += query_.cached ? 1 : 0;
    asking_for_ = kNobody;
  }
  if (!search_.next_leaf(query_)) return false;
  asking_for_ = query_.position.state().player();
  if (const Encoder* encoder = model_.encoder()) {
    query_.input.encode(*encoder, query_.position, query_.actions);
  }
  batcher.add(model_, query_);
  return true;
}

}  // namespace polygames
