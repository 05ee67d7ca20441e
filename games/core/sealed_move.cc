#include "games/core/sealed_move.h"

#include <algorithm>
#include <charconv>

namespace polygames {
namespace {

constexpr int kSealDigits = 16;
// Each undoes the other. With them, the first digits do not tell the action's place.
constexpr uint64_t kScramble = 0x9e3779b97f4a7c15, kUnscramble = 0xf1de83e19937733d;
static_assert(kScramble * kUnscramble == 1);

// The numbers from 0 to 1 that pick an action.
struct Share {
  std::string name;
  Action action;
  double size;
  double end = 0;
};

std::vector<Share> shares_of(const State& state) {
  Actions actions;
  state.legal_actions(actions);
  std::vector<Share> shares;
  for (const Action action : actions) {
    const double size = state.player() == kChance ? state.probability(action, actions)
                                                  : 1 / static_cast<double>(actions.size());
    shares.push_back({state.action_name(action), action, size});
  }
  std::ranges::sort(shares, {}, &Share::name);
  for (double end = 0; Share& share : shares) share.end = end += share.size;
  return shares;
}

std::string seal_of(uint64_t number) {
  std::string text = "?";
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[number >> shift & 15];
  return text;
}

}  // namespace

bool is_sealed(std::string_view move) {
  return move.size() == kSealDigits + 1 && move.front() == '?' &&
         move.find_first_not_of("0123456789abcdef", 1) == std::string_view::npos;
}

Action unseal(const State& state, std::string_view move) {
  uint64_t number = 0;
  std::from_chars(move.data() + 1, move.data() + move.size(), number, 16);
  const double point = static_cast<double>(number * kUnscramble) * 0x1p-64;
  const std::vector<Share> shares = shares_of(state);
  return std::ranges::upper_bound(shares.begin(), shares.end() - 1, point, {}, &Share::end)->action;
}

std::string seal(const State& state, Action action, Rng& rng) {
  constexpr double kMargin = 1e-4;  // from the share's ends, which another machine may round apart
  const std::vector<Share> shares = shares_of(state);
  const Share& own = *std::ranges::find(shares, action, &Share::action);
  const double point = own.end - own.size * (kMargin + (1 - 2 * kMargin) * rng.uniform());
  const auto high = static_cast<uint64_t>(std::min(point, 1 - 0x1p-53) * 0x1p53) << 11;
  return seal_of((high | rng.next() >> 53) * kScramble);
}

std::string sealed_outcome(Rng& rng) { return seal_of(rng.next()); }

}  // namespace polygames
