// Mangles valid input for each parser in C++. It must be refused, or else be safe to use.
// FUZZ_SCALE multiplies the rounds.

#include <cstdlib>
#include <map>

#include "cpp/evaluator/native.h"
#include "cpp/selfplay/assembler.h"
#include "games/core/errors.h"
#include "tests/cpp/check.h"
#include "tests/cpp/fake_model.h"

namespace polygames {
namespace {

constexpr std::array<std::string_view, 14> kOddities{
    "0", "-1", "99999999999999999999", "2147483647", "1e9", "nan", " ",
    "/", "_",  "\xff\xff\xff\x7f",     "\xc3\xa9",   "+",   "*",   {"\0", 1}};

std::string mangled(std::string text, Rng& rng) {
  const auto anywhere = [&] { return rng.below(static_cast<int>(text.size()) + 1); };
  for (int edits = 1 + rng.below(3); edits > 0; --edits) {
    const int at = anywhere();
    const std::string own_part = text.substr(anywhere(), 1 + rng.below(4));
    const std::string odd(kOddities[rng.below(kOddities.size())]);
    const std::string byte(1,
                           static_cast<char>(rng.below(2) ? rng.below(256) : '0' + rng.below(75)));
    const std::string piece =
        std::array{own_part, own_part, odd, byte, std::string()}[rng.below(5)];
    text.replace(at, rng.below(2) ? piece.size() : rng.below(3), piece);
  }
  return text;
}

// Returns how many were accepted. Any exception but a `Refusal` fails the test, and names the
// input.
template <class Refusal, class Parse>
int fuzz(const std::vector<std::string>& valid, int rounds, Parse parse) {
  const char* scale = std::getenv("FUZZ_SCALE");
  Rng rng(1);
  int accepted = 0;
  for (const std::string& text : valid) parse(text, rng);
  for (int left = rounds * (scale ? std::atoi(scale) : 1); left > 0; --left) {
    const std::string text = mangled(valid[rng.below(static_cast<int>(valid.size()))], rng);
    try {
      parse(text, rng);
      ++accepted;
    } catch (const Refusal&) {
      continue;
    } catch (const std::exception& error) {
      CHECK_THAT(false, error.what() + (", from " + text.substr(0, 200)));
    }
  }
  return accepted;
}

// Does all that a search, a network and a drawing would.
void play_on(Playthrough line, int plies, Rng& rng) {
  const Encoder& encoder = *line.game().encoders().front();
  Planes planes(encoder.info().planes);
  Actions actions;
  std::vector<Logit> logits;
  for (line.state().board(); plies > 0 && !line.state().is_over(); --plies) {
    if (line.state().player() != kChance) {
      line.state().legal_actions(actions);
      CHECK(!actions.empty() && std::ssize(actions) <= line.game().info().max_actions);
      encoder.encode(line.position(encoder.info().history), line.state().player(), planes);
      encoder.find_logits(line.state(), actions, logits);
      CHECK(std::ranges::max(logits) < encoder.info().logits());
    }
    line.play(line.state().action_name(random_action(line.state(), rng, actions)));
  }
  line.state().returns();
}

TEST(fuzz_game_names) {
  for (const Family& family : families()) {
    fuzz<UserError>(family.examples, 30, [](const std::string& name, Rng& rng) {
      play_on(Playthrough(load_game(name)), 2, rng);
    });
  }
}

TEST(fuzz_game_options) {
  for (const Family& family : families()) {
    const std::string& name = family.examples.front();
    const auto usual = load_game(name);
    for (const auto& option : usual->info().origin.options) {
      fuzz<UserError>({option.second}, 30, [&](const std::string& value, Rng& rng) {
        play_on(Playthrough(load_game(name, {{option.first, value}})), 4, rng);
      });
    }
  }
}

TEST(fuzz_moves) {
  for (const Family& family : families()) {
    Playthrough line(load_game(family.examples.front()));
    Rng choices(1);
    Actions scratch;
    for (int ply = 0; ply < 12 && !line.state().is_over(); ++ply) {
      const Action action = random_action(line.state(), choices, scratch);
      fuzz<UserError>({line.state().action_name(action)}, 20, [&](const auto& move, Rng& rng) {
        Playthrough next(line);
        next.play(move);
        play_on(next, 2, rng);
      });
      line.apply(action);
    }
  }
}

TEST(fuzz_positions) {
  const std::map<std::string, std::vector<std::string>> positions{
      {"Chess",
       {"r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
        "8/2p5/3p4/KP5r/1R3pPk/8/4P3/8 b - g3 0 40", "QQQQ4/QQQQ4/8/8/8/8/5ppp/K5nk w - - 99 9"}},
      {"Minishogi", {"rbsgk/4p/5/P4/KGSBR b - 1", "2k2/1+p3/5/2+R2/K4 w 2G2SBbrp 30"}},
      {"DiceShogi", {"rbsgk/4p/5/P4/KGSBR b - 1"}},
      {"KyotoShogi", {"pgkst/5/5/5/TSKGP b - 1", "2k2/5/5/5/2K2 w PGSTpgst 9"}},
      {"Othello8", {std::string(27, '-') + "OX------XO" + std::string(27, '-') + " X"}},
      {"Surakarta", {std::string(12, 'X') + std::string(12, '-') + std::string(12, 'O') + " X 3"}},
      {"Amazons", {"3q2q3/10/10/q8q/10/4**4/Q8Q/10/10/3Q2Q3 w"}},
      {"YINSH", {"a2,b3,c4,d5 f6,g7,h8 e2,e3,e4,e5 g4,g5 W"}}};
  for (const auto& [name, texts] : positions) {
    const auto game = load_game(name);
    const int accepted = fuzz<UserError>(texts, 3000, [&](const std::string& text, Rng& rng) {
      play_on(Playthrough(game, text), 12, rng);
    });
    CHECK_THAT(accepted > 10, name + " accepts too few for this to test much");
  }
}

TEST(fuzz_game_records) {
  for (const char* name : {"TicTacToe", "Einstein"}) {
    const auto model = std::make_shared<testing::FakeModel>(load_game(name));
    AssemblerParams params{.lockstep = true, .simulations = 2, .self_play = {}, .replay = {}};
    params.warmup = 1;
    params.targets.insert({{"end_state", 1}, {"next_states", 2}});
    ChannelAssembler source(model, params);
    source.start();
    CHECK(source.wait_for_batch(1, Seconds(60)));
    const std::string games = serialize_games(source.buffer().snapshot());
    const auto train_on = [&](const std::string& bytes, Rng&) {
      ChannelAssembler assembler(model, params);
      assembler.add_games(bytes);
      const Batch batch = assembler.sample(16);
      std::vector arrays{&batch.planes.items};
      for (const auto& [target, labels] : batch.labels) arrays.push_back(&labels.items);
      for (const auto* numbers : arrays) {
        CHECK(std::ranges::all_of(*numbers, [](float x) { return std::isfinite(x); }));
      }
    };
    CHECK(fuzz<std::invalid_argument>({games}, 3000, train_on) > 10);
  }
}

TEST(fuzz_weights) {
  const network::Weights weights{{"a", {{2, 3}, std::vector<float>(6, 1)}}, {"b", {{}, {1}}}};
  const auto parse = [](const std::string& blob, Rng&) {
    for (const auto& [name, tensor] : network::parse_weights(blob)) {
      size_t size = 1;
      for (const int length : tensor.shape) size *= length;
      CHECK(size == tensor.values.size());
    }
  };
  CHECK(fuzz<std::invalid_argument>({network::serialize(weights)}, 3000, parse) > 10);
}

}  // namespace
}  // namespace polygames
