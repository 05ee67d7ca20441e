// A game whose rules run in JavaScript: see pypolygames/export/static/rules.js.

#include <stdexcept>

#include "cpp/bindings/hosted_game.h"
#include "cpp/bindings/wasm/host.h"

// A position is known by a handle. Each of these leaves a list of numbers, and gives its length.
IMPORTED(start) size_t host_start();
IMPORTED(step) size_t host_step(int handle, int action);
IMPORTED(planes) size_t host_planes(int handle, int viewer);
IMPORTED(name) size_t host_name(int handle, size_t index);
// Copies that list.
IMPORTED(take) void host_take(double* numbers);
IMPORTED(release) void host_release(int handle);

namespace polygames::wasm {
namespace {

using bindings::HostedPosition;

std::vector<double> take(size_t count) {
  std::vector<double> numbers(count);
  host_take(numbers.data());
  return numbers;
}

struct JavaScriptPosition : HostedPosition {
  // From its handle, its mover, the number of its actions, those, and its odds or returns.
  explicit JavaScriptPosition(const std::vector<double>& entry)
      : handle(static_cast<int>(entry[0])) {
    const auto end_of_actions = entry.begin() + 3 + static_cast<int>(entry[2]);
    mover = static_cast<Player>(entry[1]);
    actions.assign(entry.begin() + 3, end_of_actions);
    numbers.assign(end_of_actions, entry.end());
  }
  ~JavaScriptPosition() override { host_release(handle); }

  int handle;
};

int handle_of(const HostedPosition& position) {
  return static_cast<const JavaScriptPosition&>(position).handle;
}

class JavaScriptHost final : public bindings::Host {
  std::shared_ptr<HostedPosition> start() override {
    return std::make_shared<JavaScriptPosition>(take(host_start()));
  }
  std::shared_ptr<HostedPosition> step(const HostedPosition& position, Action action) override {
    return std::make_shared<JavaScriptPosition>(take(host_step(handle_of(position), action)));
  }
  void planes(const HostedPosition& position, Player viewer, std::span<float> values) override {
    const std::vector<double> given = take(host_planes(handle_of(position), viewer));
    if (given.size() != values.size()) throw std::length_error("the planes have changed in size");
    std::ranges::copy(given, values.begin());
  }
  std::string name(const HostedPosition& position, size_t index) override {
    const std::vector<double> bytes = take(host_name(handle_of(position), index));
    return {bytes.begin(), bytes.end()};
  }
  Board board(const HostedPosition&, Player) override { return {}; }  // the app draws its own
  std::vector<double> playout(const HostedPosition&, uint64_t, int) override {
    throw std::logic_error("an exported player makes no playouts");
  }
};

}  // namespace

// Its text is the game's name.
EXPORTED(load_javascript_game)
void load_javascript_game(int players, bool zero_sum, int max_actions, int max_plies, bool cyclic,
                          int planes, int rows, int columns, int policy_planes, int extra_logits) {
  const GameInfo info{.name = take_texts().at(0),
                      .players = players,
                      .zero_sum = zero_sum,
                      .max_actions = max_actions,
                      .max_plies = max_plies,
                      .cyclic = cyclic,
                      .in_python = true,
                      .costly_moves = true};
  const bindings::HostedLayout layout{{planes, rows, columns}, policy_planes, extra_logits};
  current_game() = bindings::make_hosted_game(info, std::make_shared<JavaScriptHost>(),
                                              {bindings::hosted_encoder(layout, 1, players)});
}

}  // namespace polygames::wasm
