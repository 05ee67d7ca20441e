// The exported player: one game, one network, and the search. Answers are JSON.

#include "cpp/bindings/exported/player.h"

#include "cpp/bindings/wasm/host.h"
#include "cpp/evaluator/runner.h"
#include "cpp/play/views.h"

namespace polygames::network::kernels {
extern const Kernels baseline;
}

namespace polygames::wasm {
namespace {

// WebAssembly has no product of bytes, and here no threads, so none of NativeModel's choices.
class FloatModel final : public Model {
 public:
  using Model::Model;

  std::unique_ptr<Evaluator> new_evaluator() override {
    return std::make_unique<FloatEvaluator>(*this);
  }

 private:
  struct FloatEvaluator final : Evaluator {
    explicit FloatEvaluator(const FloatModel& model) : network(*model.network_), runner(model) {}

    void begin(std::span<Query* const> queries) override {
      for (Query* query : queries) {
        query->value =
            runner.run(network, network::Precision::kFloat32, query->input, query->logits);
      }
    }

    const network::Network& network;
    Runner runner;
  };

  void load(network::Weights weights, std::span<const NetworkInput> /*samples*/) override {
    network_ =
        std::make_unique<network::Network>(weights, shape_for(*this), network::kernels::baseline);
  }

  std::unique_ptr<network::Network> network_;
};

std::unique_ptr<const exported::Player> player;

const char* answer(std::string json) {
  static std::string kept;
  return (kept = std::move(json)).c_str();
}

// The texts are the first position, which is empty for the usual one, and the moves.
Playthrough take_playthrough() {
  const std::vector<std::string> texts = take_texts();
  Playthrough line(current_game(), texts.at(0));
  for (size_t i = 1; i < texts.size(); ++i) line.play(texts[i]);
  return line;
}

}  // namespace

// Its texts are the game's name, and each option's key and value.
EXPORTED(load_compiled_game) void load_compiled_game(bool is_own) {
  const std::vector<std::string> texts = take_texts();
  GameOptions options;
  for (size_t i = 1; i + 1 < texts.size(); i += 2) options[texts[i]] = texts[i + 1];
  current_game() = exported::registered_game(is_own ? "" : texts.at(0), options);
}

// Its text is the weights blob.
EXPORTED(load_network)
void load_network(size_t encoder_index, int history, int random, bool geometric, bool ones,
                  bool turn, bool turns, bool border) {
  player = std::make_unique<exported::Player>(
      current_game(), encoder_index,
      ExtraPlanes{history, random, geometric, ones, turn, turns, border}, take_texts().at(0),
      network::kernels::baseline, [](auto encoder, bool is_exact) {
        return is_exact ? std::make_shared<FloatModel>(current_game(), std::move(encoder))
                        : nullptr;
      });
}

EXPORTED(position) const char* position(uint32_t seed) {
  return answer(position_json(take_playthrough(), seed));
}

EXPORTED(seat_position) const char* seat_position(uint32_t seed, Player seat) {
  static std::map<Player, Onlooker> onlookers;
  Onlooker& onlooker = onlookers.try_emplace(seat, current_game(), seat).first->second;
  return answer(seat_position_json(take_playthrough(), onlooker, seed));
}

EXPORTED(moves) const char* moves(uint32_t seed) {
  return answer(moves_json(take_playthrough(), seed));
}

EXPORTED(think)
const char* think(int simulations, double seconds, float temperature, uint32_t seed) {
  const Playthrough line = take_playthrough();
  return answer(
      search_json(line.game(), player->think(line, simulations, seconds, temperature, seed)));
}

}  // namespace polygames::wasm
