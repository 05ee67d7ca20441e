// The exported player: one game, one network, and the search. Answers are JSON.

#include "cpp/bindings/wasm/host.h"
#include "cpp/evaluator/cache.h"
#include "cpp/evaluator/runner.h"
#include "cpp/evaluator/tables.h"
#include "cpp/play/analysis.h"
#include "cpp/play/temperature.h"
#include "cpp/play/views.h"
#include "games/core/extra_planes.h"
#include "games/core/registry.h"

namespace polygames::network::kernels {
extern const Kernels baseline;
}

namespace polygames::wasm {
namespace {

constexpr size_t kCacheBytes = size_t{8} << 20;
constexpr size_t kMostNodes = size_t{1} << 22;  // 128 MB, which a phone can spare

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

std::shared_ptr<Model> uncached_model;
std::shared_ptr<Model> cached_model;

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
  Origin origin;
  for (size_t i = 1; i + 1 < texts.size(); i += 2) origin.options[texts[i]] = texts[i + 1];
  current_game() =
      is_own ? make_own_game(families().at(0), origin) : load_game(texts.at(0), origin.options);
}

// Its text is the weights blob.
EXPORTED(load_network)
void load_network(size_t encoder_index, int history, int random, bool geometric, bool ones,
                  bool turn, bool turns, bool border) {
  const auto& game = current_game();
  const ExtraPlanes extra{history, random, geometric, ones, turn, turns, border};
  const auto encoder =
      with_extra_planes(game->encoders().at(encoder_index), extra, game->info().players);
  network::Weights weights = network::parse_weights(take_texts().at(0));
  if (weights.contains("layout.code_keys")) {
    cached_model = uncached_model =
        std::make_shared<TableModel>(game, encoder, network::kernels::baseline);
  } else {
    uncached_model = std::make_shared<FloatModel>(game, encoder);
    cached_model = std::make_shared<CachedModel>(uncached_model, kCacheBytes);
  }
  cached_model->update(std::move(weights), {});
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
  // The cache applies symmetries to positions, which the raw network must not see.
  const bool has_drawn = line.game().info().hides_information;  // its move, from a mixed strategy
  const SearchAgent agent(simulations > 0 && !has_drawn ? cached_model : uncached_model,
                          {Algorithm::kPuct}, {simulations, seconds, kMostNodes}, temperature);
  SearchResult result = analyze(agent, {&line, 1}, has_drawn ? seed : 0, [] {}).front();
  Rng rng(seed);
  if (!has_drawn) result.choice = sample_candidate(result, line.state(), temperature, rng);
  return answer(search_json(line.game(), result));
}

}  // namespace polygames::wasm
