#include "cpp/play/search_driver.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {
namespace {

// In one call, so that a search of proven positions can still be stopped and looked at.
constexpr int kMostDescentsWithoutQuery = 64;
// Many leaves at once fill a GPU, but would blunt a small tree's search.
constexpr size_t kLeastLeaves = 4;
constexpr size_t kVisitsForEachLeaf = 32;

int leaves_at_once(const SearchParams& params) {
  const bool batches = params.algorithm == Algorithm::kGumbel && params.batches_sweeps;
  return batches ? std::min(params.most_candidates, Search::kMostVirtualLosses) : 1;
}

}  // namespace

void Batcher::add(Model& model, Query& query) {
  auto group = std::ranges::find(groups_, &model, &Group::model);
  if (group == groups_.end()) group = groups_.insert(group, {&model, model.new_evaluator()});
  group->queries.push_back(&query);
}

size_t Batcher::size() const {
  size_t total = 0;
  for (const Group& group : groups_) total += group.queries.size();
  return total;
}

void Batcher::evaluate() {
  try {
    // All are begun first, or the models of a league would take turns on their device.
    for (Group& group : groups_) group.begin();
    for (Group& group : groups_) group.finish();
  } catch (...) {
    for (Group& group : groups_) group.evaluator->abandon();
    throw;
  }
}

void Batcher::Group::begin() {
  if (queries.empty()) return;
  movers.clear();
  for (Query* query : queries) {
    const bool is_encoded = query->encoded_for >= 0;
    movers.push_back(is_encoded ? query->encoded_for : query->position.state().player());
    if (const Encoder* encoder = model->encoder(); encoder != nullptr && !is_encoded) {
      query->input.encode(*encoder, query->position, query->actions);
    }
  }
  evaluator->begin(queries);
}

void Batcher::Group::finish() {
  if (queries.empty()) return;
  evaluator->finish();
  for (size_t i = 0; i < queries.size(); ++i) {
    queries[i]->value = queries[i]->value.by_seat(movers[i], model->game()->info().players);
    if (const Encoder* encoder = model->encoder()) {
      queries[i]->input.sum_terms(encoder->info(), queries[i]->logits);
    }
  }
  queries.clear();
}

SearchDriver::SearchDriver(Model& model, SearchParams params, const Position& root, uint64_t seed)
    : SearchDriver(model, std::make_shared<Search>(*model.game(), params, model.history()),
                   leaves_at_once(params), ~seed) {
  least_leaves_ = most_leaves_;
  uses_virtual_loss_ = most_leaves_ > 1;
  search_->reset(root, seed);
}

SearchDriver::SearchDriver(Model& model, std::shared_ptr<Search> search, int leaves, uint64_t seed)
    : model_(model),
      search_(std::move(search)),
      seed_(seed),
      most_leaves_(leaves),
      least_leaves_(kLeastLeaves) {
  if (model.encoder() != nullptr && !search_->uses_priors()) {
    throw std::invalid_argument("pure MCTS takes its values from playouts, not from a network");
  }
  queries_.reserve(leaves);
}

Query& SearchDriver::next_query() {
  if (unanswered_ == queries_.size()) {
    Query& query = queries_.emplace_back(model_.game()->start(), model_.history());
    query.rng = Rng(seed_ + unanswered_);
    if (model_.encoder() != nullptr) query.input.planes = Planes(model_.encoder()->info().planes);
  }
  return queries_[unanswered_];
}

bool SearchDriver::advance(Batcher& batcher) {
  for (const Query& query : std::span(queries_).first(std::exchange(unanswered_, 0))) {
    if (uses_virtual_loss_) search_->remove_virtual_loss(query);
    search_->take(query);
    ++counts_.queries;
    counts_.cache_hits += query.cached ? 1 : 0;
  }
  blocked_ = false;
  const size_t most = std::min(
      most_leaves_, std::max(least_leaves_, search_->tree().root().visits / kVisitsForEachLeaf));
  for (int known = 0; unanswered_ < most && known < kMostDescentsWithoutQuery;) {
    Query& query = next_query();
    switch (search_->step(query)) {
      case Search::Step::kLeaf:
        if (uses_virtual_loss_) search_->add_virtual_loss(query);
        batcher.add(model_, query);
        ++unanswered_;
        break;
      case Search::Step::kKnown:
        ++known;
        break;
      case Search::Step::kBlocked:
        blocked_ = unanswered_ == 0;
        return true;
      case Search::Step::kFinished:
        return unanswered_ > 0;
    }
  }
  return true;
}

}  // namespace polygames
