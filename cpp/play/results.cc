#include "cpp/play/results.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "cpp/search/proof.h"

namespace polygames {
namespace {

constexpr size_t kLongestLine = 64;

// It ends where the tree does, or where chance moves.
std::vector<std::string> line_from(const Tree& tree, const Node& first, State& state) {
  std::vector<std::string> line;
  for (const Node* node = &first; line.size() < kLongestLine;) {
    line.push_back(state.action_name(node->action));
    if (node->first_child == 0 || node->mover == kChance) break;
    state.apply(node->action);
    const std::span<const Node> children = tree.children(*node);
    const auto visits = [&](int i) { return static_cast<float>(children[i].visits); };
    node = &children[node->is_proven() ? proven_choice(*node, children)
                                       : best_open_child(*node, children, visits)];
    if (node->visits == 0 && !node->is_proven()) break;
  }
  return line;
}

// The quickest win, then whatever is not known to lose, then the slowest loss.
auto merit(const Candidate& candidate) {
  const float result = candidate.proven ? candidate.value : 0;
  return std::tuple(result, -result * static_cast<float>(candidate.proof_plies), candidate.policy);
}

void absorb(Candidate& sum, const Candidate& part) {
  const float policy = sum.policy + part.policy;
  const uint64_t visits = sum.visits + part.visits;
  if (!sum.proven) {
    const float weight = visits == 0 ? 0 : static_cast<float>(sum.visits) / visits;
    const float value = part.proven ? part.value : weight * sum.value + (1 - weight) * part.value;
    if (part.proven || part.visits >= sum.visits) sum = part;
    sum.value = value;
  }
  sum.policy = policy;
  sum.visits = visits;
}

}  // namespace

SearchResult with_variations(Search& search) {
  SearchResult result = search.result();
  const Tree& tree = search.tree();
  const std::unique_ptr<State> state = search.root().state().clone();
  for (size_t i = 0; i < result.candidates.size(); ++i) {
    state->assign(search.root().state());
    result.candidates[i].line = line_from(tree, tree.children(tree.root())[i], *state);
  }
  return result;
}

SearchResult merged(std::vector<SearchResult> parts) {
  std::erase_if(parts, [](const SearchResult& part) { return part.candidates.empty(); });
  if (parts.size() <= 1) return parts.empty() ? SearchResult{} : std::move(parts.front());

  // A search that has proven the position needs no others.
  const auto is_solved = [](const SearchResult& part) {
    return (part.best().proven && part.best().value > 0) ||
           std::ranges::all_of(part.candidates, &Candidate::proven);
  };
  SearchResult sum;
  sum.mover = parts.front().mover;
  for (const SearchResult& part : parts) {
    sum.simulations += part.simulations;
    sum.nodes += part.nodes;
  }
  if (const auto solved = std::ranges::find_if(parts, is_solved); solved != parts.end()) {
    return {solved->candidates, solved->choice,  sum.mover,
            solved->value,      sum.simulations, sum.nodes};
  }

  std::map<std::string, Candidate> by_move;
  for (SearchResult& part : parts) {
    const float weight = static_cast<float>(part.simulations + 1) /
                         static_cast<float>(sum.simulations + parts.size());
    sum.value.add(part.value, weight);
    for (Candidate& candidate : part.candidates) {
      candidate.policy *= weight;
      absorb(by_move[candidate.line.front()], candidate);
    }
  }
  for (auto& [move, candidate] : by_move) sum.candidates.push_back(std::move(candidate));
  std::ranges::stable_sort(sum.candidates, std::greater{}, merit);
  return sum;
}

std::vector<Candidate> ranked(const SearchResult& result) {
  std::vector<Candidate> candidates = result.candidates;
  if (candidates.empty()) return candidates;
  std::swap(candidates.front(), candidates[result.choice]);
  std::ranges::stable_sort(std::span(candidates).subspan(1), std::greater{}, &Candidate::policy);
  return candidates;
}

}  // namespace polygames
