#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// Gathers the queries of many threads into batches for servers: Python threads that each run the
// network on a device. A server may have several batches under way, each in a slot of its own.
class Channel final : public Model {
 public:
  using Model::Model;

  std::unique_ptr<Evaluator> new_evaluator() override;

  // For evaluators. `unanswered` counts down, and must last until `await` has returned.
  void submit(std::span<Query* const> queries, size_t& unanswered);
  // Until all are answered, or the channel is closed, for the reason that it then returns.
  std::optional<std::string> await(const size_t& unanswered);

  // Moves waiting queries into an empty `slot`, as many as `packed` has room for, and writes their
  // packed planes there. Returns how many; with `wait`, none only if the channel is closed.
  size_t gather(int slot, std::span<uint8_t> packed, bool wait);
  // Each row holds all the logits of one query in `slot`, then its value outputs.
  void answer(int slot, std::span<const float> rows);
  size_t row_length() const;

  // A server that reads these after gathering a batch never answers from older weights than the
  // ones that its queries were promised.
  std::shared_ptr<const network::Weights> weights() const;

  // Wakes every waiting thread. Their exception gives the first `reason`.
  void close(const std::string& reason);

 private:
  struct Entry {
    Query* query;
    size_t* unanswered;  // of the submit that it came with
  };

  void load(network::Weights weights, std::span<const NetworkInput> samples) override;

  mutable std::mutex mutex_;
  std::condition_variable submitted_;
  std::condition_variable answered_;
  std::deque<Entry> waiting_;
  std::map<int, std::vector<Entry>> slots_;
  std::shared_ptr<const network::Weights> weights_;
  std::optional<std::string> closed_;
};

}  // namespace polygames
