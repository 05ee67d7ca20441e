#include "cpp/bindings/exported/bot.h"

#include <stdexcept>

#include "cpp/bindings/exported/content.h"
#include "cpp/evaluator/native.h"
#include "cpp/network/dispatch.h"

namespace polygames::exported {
namespace {

struct Loaded {
  const Content content = load_content();
  const network::Kernels& kernels = *network::best_kernels().kernels;
  const Player player{content.game,
                      content.encoder_index,
                      content.extra,
                      content.weights,
                      kernels,
                      [this](auto encoder, bool is_exact) {
                        const auto precision =
                            is_exact ? network::Precision::kFloat32 : network::Precision::kInt8;
                        return std::make_shared<NativeModel>(content.game, encoder, kernels,
                                                             precision, kDriftTolerance);
                      }};
};

const Loaded& loaded() {
  static const Loaded once;
  return once;
}

thread_local std::string last_error;

// No exception may cross into C.
template <class Result, class Work>
Result guarded(Result failure, Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    last_error = error.what();
    return failure;
  }
}

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

struct Session {
  explicit Session(unsigned seed) : rng(seed) {}

  const State& state() const { return line->state(); }
  const char* kept(std::string text) { return (answer = std::move(text)).c_str(); }

  const char* think(int simulations, double seconds, float temperature) {
    require(state().player() >= 0, "no player is to move");
    require(simulations >= 0 && seconds >= 0, "a budget cannot be negative");
    found = loaded().player.think(*line, simulations, seconds, temperature, rng.next());
    return kept(found.candidates[found.choice].line.front());
  }

  const Actions& legal() {
    actions.clear();
    if (!state().is_over()) state().legal_actions(actions);
    return actions;
  }

  std::unique_ptr<Playthrough> line = std::make_unique<Playthrough>(loaded().content.game);
  Rng rng;
  SearchResult found;
  Actions actions;
  std::string answer;
};

template <class Result, class Work>
Result with(::Bot* bot, Result failure, Work work) {
  return guarded(failure, [&]() -> Result {
    require(bot != nullptr, "the bot is NULL");
    return work(*reinterpret_cast<Session*>(bot));
  });
}

constexpr const char* kNoText = nullptr;
constexpr int kError = BOT_ERROR;
static_assert(BOT_CHANCE == kChance && BOT_OVER == kNobody);

}  // namespace

extern "C" {

BOT_API ::Bot* bot_new(unsigned seed) {
  return guarded<::Bot*>(nullptr, [&] { return reinterpret_cast<::Bot*>(new Session(seed)); });
}

BOT_API void bot_free(::Bot* bot) { delete reinterpret_cast<Session*>(bot); }

BOT_API const char* bot_error() { return last_error.c_str(); }

BOT_API int bot_reset(::Bot* bot, const char* position) {
  return with(bot, kError, [&](Session& own) {
    own.line =
        std::make_unique<Playthrough>(loaded().content.game, position != nullptr ? position : "");
    return 0;
  });
}

BOT_API int bot_play(::Bot* bot, const char* move) {
  return with(bot, kError, [&](Session& own) {
    require(move != nullptr, "the move is NULL");
    own.line->play(move);
    return 0;
  });
}

BOT_API int bot_player(::Bot* bot) {
  return with(bot, kError, [](Session& own) { return own.state().player(); });
}

BOT_API int bot_move_count(::Bot* bot) {
  return with(bot, kError, [](Session& own) { return static_cast<int>(own.legal().size()); });
}

BOT_API const char* bot_legal_move(::Bot* bot, int index) {
  return with(bot, kNoText, [&](Session& own) {
    require(index >= 0 && index < std::ssize(own.legal()), "no legal move has that index");
    return own.kept(own.state().action_name(own.actions[index]));
  });
}

BOT_API double bot_result(::Bot* bot, int seat) {
  return with(bot, double{kError}, [&](Session& own) {
    require(seat >= 0 && seat < own.line->game().info().players, "there is no such seat");
    return own.state().is_over() ? own.state().returns()[seat] : 0;
  });
}

BOT_API const char* bot_think(::Bot* bot, int simulations, double seconds) {
  return with(bot, kNoText, [&](Session& own) { return own.think(simulations, seconds, 0); });
}

BOT_API const char* bot_think_at_level(::Bot* bot, int level) {
  return with(bot, kNoText, [&](Session& own) {
    const std::vector<Level>& levels = loaded().content.levels;
    require(level >= 1 && level <= std::ssize(levels), "levels go from 1 to 10");
    return own.think(levels[level - 1].simulations, 0, levels[level - 1].temperature);
  });
}

BOT_API const char* bot_roll(::Bot* bot) {
  return with(bot, kNoText, [](Session& own) {
    require(own.state().player() == kChance, "chance is not to move");
    return own.kept(own.state().action_name(random_action(own.state(), own.rng, own.actions)));
  });
}

BOT_API double bot_value(::Bot* bot) {
  return with(bot, double{kError}, [](Session& own) {
    require(!own.found.candidates.empty(), "it has not searched yet");
    return own.found.value.returns[own.found.mover];
  });
}

BOT_API double bot_policy(::Bot* bot, const char* move) {
  return with(bot, double{kError}, [&](Session& own) {
    const auto& all = own.found.candidates;
    const auto is_it = [&](const Candidate& one) {
      return move != nullptr && one.line.front() == move;
    };
    const auto found = std::ranges::find_if(all, is_it);
    require(found != all.end(), "the last search had no such move");
    return found->policy;
  });
}

}  // extern "C"
}  // namespace polygames::exported
