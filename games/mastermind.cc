// Mastermind for the code breaker, who places a peg a ply. There is no secret: chance answers each
// guess as a code would that is drawn uniformly from those that fit the answers so far.

#include <cmath>

#include "games/core/grid.h"
#include "games/core/registry.h"
#include "games/first_use_order.h"

namespace polygames::mastermind {
namespace {

constexpr int kMaxSlots = 15;
constexpr int kMaxGuesses = 20;
constexpr int kMaxColours = 10;
constexpr int kMaxCodes = 32768;  // five slots of eight colours; it keeps slots * colours below 64

// Whole or partial. Both fields have a run of `slots` bits for each colour.
struct Code {
  uint64_t pegs = 0;    // the slots that hold the colour
  uint64_t counts = 0;  // how many do, in unary
};

// As an action, black * kWhites + white.
constexpr int kWhites = kMaxSlots + 1;
constexpr int blacks(Action answer) { return answer / kWhites; }
constexpr int whites(Action answer) { return answer % kWhites; }
using AnswerCounts = std::array<int, kWhites * kWhites>;

struct Rules {
  int slots;
  int guesses;
  int colours;
  bool white_pegs;
  bool rewards_speed;
  std::vector<Code> codes{};

  Code with_peg(Code code, int slot, int colour) const {
    const uint64_t first = uint64_t{1} << (colour * slots);
    const uint64_t run = (first << slots) - first;
    return {code.pegs | first << slot, code.counts | (code.counts & run) << 1 | first};
  }

  // Calls `visit(slot, colour)`.
  template <class Visit>
  void for_each_peg(const Code& code, Visit visit) const {
    Bitboard<1>{{code.pegs}}.for_each([&](int bit) { visit(bit % slots, bit / slots); });
  }

  Action answer(const Code& guess, const Code& secret) const {
    const int black = std::popcount(guess.pegs & secret.pegs);
    return black * kWhites + (white_pegs ? std::popcount(guess.counts & secret.counts) - black : 0);
  }
};

// The planes have a column for each slot and a row for each colour, and a peg's logit is its cell.
// A candidate is a code that fits the answers so far.
constexpr std::array kShareSteps{0.0, 0.15, 0.3, 0.45, 0.7};
enum Plane : uint8_t {
  kPlaced,      // the pegs of this guess
  kNextSlot,    // a whole column
  kCompletes,   // the peg is in a candidate that has all the pegs placed
  kLikeliest,   // and no colour in its slot is in more of those
  kSplitsBest,  // the next peg whose answer, were the guess to end there, leaves fewest on average
  kCertain,     // the peg is in every candidate
  kShares,      // it is in more than each of kShareSteps of them
  kHistory = kShares + kShareSteps.size(),  // a plane for each answered guess, the latest first
};
enum Number : uint8_t { kGuessesLeft, kLastGuess, kUncertainty, kSolved, kAnswers };

class Mastermind final : public CopyableState<Mastermind> {
 public:
  explicit Mastermind(std::shared_ptr<const Rules> rules)
      : rules_(std::move(rules)),
        candidates_((rules_->codes.size() + 63) / 64),
        candidate_count_(static_cast<int>(rules_->codes.size())) {
    for (int i = 0; i < candidate_count_; ++i) candidates_[i / 64].set(i % 64);
  }

  Player mover() const override {
    if (is_solved() || answered_ == rules_->guesses) return kNobody;
    return slot_ == rules_->slots ? kChance : 0;
  }

  void add_actions(Actions& actions) const override {
    if (mover() != kChance) {
      for (int colour = 0; colour < rules_->colours; ++colour) actions.push_back(colour);
      return;
    }
    const AnswerCounts counts = count_answers(guess_);
    for (Action answer = 0; answer <= rules_->slots * kWhites; ++answer) {
      if (counts[answer] > 0) actions.push_back(answer);
    }
  }

  double probability(Action answer, const Actions& /*outcomes*/) const override {
    int count = 0;
    for_each_candidate([&](const Code& code) { count += rules_->answer(guess_, code) == answer; });
    return static_cast<double>(count) / candidate_count_;
  }

  Action draw_outcome(Rng& rng, Actions& /*scratch*/) const override {
    int index = rng.below(candidate_count_);
    int word = 0;
    for (; index >= candidates_[word].count(); ++word) index -= candidates_[word].count();
    return rules_->answer(guess_, rules_->codes[64 * word + candidates_[word].nth(index)]);
  }

  void play(Action action) override {
    hash_ = hash_of(hash_, action);
    if (slot_ < rules_->slots) {
      guess_ = rules_->with_peg(guess_, slot_++, action);
      order_.use(action);
      return;
    }
    keep_candidates(action);
    history_[answered_++] = {std::exchange(guess_, {}), action};
    slot_ = 0;
  }

  Returns result() const override {
    if (!is_solved()) return {-1};
    return {rules_->rewards_speed ? 1 - 2 * ratio(answered_ - 1, rules_->guesses) : 1};
  }

  uint64_t hash() const override { return hash_; }

  std::string action_name(Action action) const override {
    return mover() == kChance ? answer_name(action) : std::to_string(action + 1);
  }

  // A row for each guess.
  Board board() const override {
    const Grid grid{rules_->slots, rules_->guesses};
    Board board = grid.board(Grid::FirstRow::kTop);
    for (int row = 0; row <= answered_; ++row) {
      rules_->for_each_peg(row < answered_ ? history_[row].guess : guess_,
                           [&](int slot, int colour) {
                             board.cells[grid.cell(slot, row)].piece = std::to_string(colour + 1);
                           });
    }
    std::string answers = "answers:";
    for (int row = 0; row < answered_; ++row) answers += ' ' + answer_name(history_[row].answer);
    board.notes = {answers, "codes that fit: " + std::to_string(candidate_count_)};
    return board;
  }

  PlaneShape shape() const {
    return {rules_->slots, rules_->colours, kHistory + rules_->guesses,
            kAnswers + numbers_per_answer() * rules_->guesses};
  }

  static constexpr auto kEncoding =
      "A column for each slot and a row for each colour. This guess's pegs, the next slot, nine "
      "planes on how each peg fits the codes that are still possible, then each answered guess, "
      "the latest first. The numbers are the guesses left, whether this is the last, the "
      "uncertainty, whether it is solved, and each answer. A peg is read at its cell.";
  void encode(Player /*viewer*/, Planes& planes) const {
    encode_pegs(kPlaced, guess_, planes);
    for (int age = 0; age < answered_; ++age) {
      const auto& [guess, answer] = history_[answered_ - 1 - age];
      const int number = kAnswers + numbers_per_answer() * age;
      encode_pegs(kHistory + age, guess, planes);
      planes.set_number(number, ratio(blacks(answer), rules_->slots));
      if (rules_->white_pegs) planes.set_number(number + 1, ratio(whites(answer), rules_->slots));
    }
    encode_candidates(planes);
    if (mover() == 0) encode_next_slot(planes);
    planes.set_number(kGuessesLeft, ratio(rules_->guesses - answered_, rules_->guesses));
    planes.set_number(kLastGuess, answered_ + 1 == rules_->guesses ? 1 : 0);
    planes.set_number(kUncertainty, static_cast<float>(std::log(candidate_count_) /
                                                       std::log(rules_->codes.size())));
    planes.set_number(kSolved, is_solved() ? 1 : 0);
  }

  int logit(Action colour) const { return cell(slot_, colour); }

 private:
  struct Row {
    Code guess;
    Action answer = 0;
  };

  static float ratio(int part, int whole) {
    return static_cast<float>(part) / static_cast<float>(whole);
  }

  // Rows go to the colours in order of first use, which leaves no symmetry to list.
  int cell(int slot, int colour) const { return order_.rank(colour) * rules_->slots + slot; }
  int numbers_per_answer() const { return rules_->white_pegs ? 2 : 1; }

  bool is_solved() const {
    return answered_ > 0 && blacks(history_[answered_ - 1].answer) == rules_->slots;
  }

  std::string answer_name(Action answer) const {
    return std::to_string(blacks(answer)) + "b" +
           (rules_->white_pegs ? std::to_string(whites(answer)) + "w" : "");
  }

  template <class Visit>
  void for_each_candidate(Visit visit) const {
    for (size_t word = 0; word < candidates_.size(); ++word) {
      candidates_[word].for_each([&](int bit) { visit(rules_->codes[64 * word + bit]); });
    }
  }

  void keep_candidates(Action answer) {
    candidate_count_ = 0;
    for (size_t word = 0; word < candidates_.size(); ++word) {
      Bitboard<1> kept;
      candidates_[word].for_each([&](int bit) {
        if (rules_->answer(guess_, rules_->codes[64 * word + bit]) == answer) kept.set(bit);
      });
      candidates_[word] = kept;
      candidate_count_ += kept.count();
    }
  }

  AnswerCounts count_answers(const Code& guess) const {
    AnswerCounts counts{};
    for_each_candidate([&](const Code& code) { ++counts[rules_->answer(guess, code)]; });
    return counts;
  }

  // For each bit of Code::pegs, how many of the candidates that have all of `pegs` have it too.
  std::array<int, 64> count_pegs(uint64_t pegs) const {
    std::array<int, 64> counts{};
    for_each_candidate([&](const Code& code) {
      if ((code.pegs & pegs) != pegs) return;
      Bitboard<1>{{code.pegs}}.for_each([&](int bit) { ++counts[bit]; });
    });
    return counts;
  }

  void encode_pegs(int plane, const Code& code, Planes& planes) const {
    rules_->for_each_peg(code,
                         [&](int slot, int colour) { planes.set(plane, cell(slot, colour)); });
  }

  void encode_candidates(Planes& planes) const {
    const std::array<int, 64> in_all = count_pegs(0);
    const std::array<int, 64> in_completions = slot_ == 0 ? in_all : count_pegs(guess_.pegs);
    for (int slot = 0; slot < rules_->slots; ++slot) {
      int most = 1;
      for (int colour = 0; colour < rules_->colours; ++colour) {
        most = std::max(most, in_completions[colour * rules_->slots + slot]);
      }
      for (int colour = 0; colour < rules_->colours; ++colour) {
        const int bit = colour * rules_->slots + slot;
        const int place = cell(slot, colour);
        if (in_completions[bit] > 0) planes.set(kCompletes, place);
        if (in_completions[bit] == most) planes.set(kLikeliest, place);
        if (in_all[bit] == candidate_count_) planes.set(kCertain, place);
        for (int step = 0; step < std::ssize(kShareSteps); ++step) {
          if (in_all[bit] > kShareSteps[step] * candidate_count_) planes.set(kShares + step, place);
        }
      }
    }
  }

  void encode_next_slot(Planes& planes) const {
    std::array<int, kMaxColours> pairs_alike{};  // pairs of candidates that give the same answer
    for (int colour = 0; colour < rules_->colours; ++colour) {
      for (const int count : count_answers(rules_->with_peg(guess_, slot_, colour))) {
        pairs_alike[colour] += count * count;
      }
    }
    const int fewest = std::ranges::min(std::span(pairs_alike).first(rules_->colours));
    for (int colour = 0; colour < rules_->colours; ++colour) {
      planes.set(kNextSlot, logit(colour));
      if (pairs_alike[colour] == fewest) planes.set(kSplitsBest, logit(colour));
    }
  }

  std::shared_ptr<const Rules> rules_;
  // A bit for each of the rules' codes. Its size is fixed, so assigning does not allocate.
  std::vector<Bitboard<1>> candidates_;
  int candidate_count_;
  std::array<Row, kMaxGuesses> history_{};
  int answered_ = 0;
  Code guess_;
  int slot_ = 0;
  FirstUseOrder<kMaxColours> order_;
  uint64_t hash_ = 0;
};

std::vector<Code> all_codes(const Rules& rules) {
  std::vector<Code> codes(1);
  for (int slot = 0; slot < rules.slots; ++slot) {
    for (const Code& start : std::exchange(codes, {})) {
      for (int colour = 0; colour < rules.colours; ++colour) {
        codes.push_back(rules.with_peg(start, slot, colour));
      }
    }
  }
  return codes;
}

Game make(GameRequest& request) {
  Rules rules{.slots = request.number(1, "number of slots", {1, kMaxSlots, 3}),
              .guesses = request.number(2, "number of guesses", {1, kMaxGuesses, 2}),
              .colours = request.number(3, "number of colours", {2, kMaxColours, 2}),
              .white_pegs = request.choice("feedback", {"exact", "classic"}) == "classic",
              .rewards_speed = request.choice("goal", {"win", "speed"}) == "speed"};
  if (std::pow(rules.colours, rules.slots) > kMaxCodes) {
    request.refuse("colours to the power of slots must be at most " + std::to_string(kMaxCodes));
  }
  rules.codes = all_codes(rules);
  // All pegs black but one leaves that one no other place, so it cannot be white.
  const int answers =
      rules.white_pegs ? (rules.slots + 1) * (rules.slots + 2) / 2 - 1 : rules.slots + 1;
  const Mastermind start(std::make_shared<const Rules>(rules));
  return {{.name = "Mastermind_" + std::to_string(rules.slots) + "_" +
                   std::to_string(rules.guesses) + "_" + std::to_string(rules.colours),
           .players = 1,
           .zero_sum = false,
           .max_actions = std::max(rules.colours, answers),
           .max_plies = rules.guesses * (rules.slots + 1)},
          start,
          {.planes = start.shape()}};
}

const Registration kRegistration({
    .name = "Mastermind",
    .forms = "Mastermind_S_G_C (S slots, up to 15; G guesses, up to 20; C colours, up to 10; at "
             "most 32768 codes; 3_2_2 if left out)",
    .rules = "Alone, find a secret code; each guess is told how many of its pegs are right.",
    .examples = {"Mastermind_4_6_6", "Mastermind_3_2_2", "Mastermind_10_7_2"},
    .pattern = R"(Mastermind(?:_(\d+)_(\d+)_(\d+))?)",
    .make = make,
});

}  // namespace
}  // namespace polygames::mastermind
