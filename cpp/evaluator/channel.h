#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cpp/evaluator/evaluator.h"

namespace polygames {

// Gathers the queries of many threads into batches for servers: Python threads that each run the
// network on a device. A server may have several batches under way, each in a slot of its own.
class Channel final : public Model {
 public:
  using Model::Model;

  // One thread's queries, laid end to end. That thread packs and unpacks them, so that a server,
  // which all threads wait for, has only to copy.
  struct Request {
    std::vector<uint8_t> packed;    // the planes of each
    std::vector<uint32_t> columns;  // that each wants of its row: its legal logits, and the values
    std::vector<size_t> starts;     // of each in `columns`, and then their end
    std::vector<float> answers;     // for each of `columns`
    size_t unanswered = 0;
    std::condition_variable answered;
  };

  std::unique_ptr<Evaluator> new_evaluator() override;

  // For evaluators. The request must last until `await` has returned.
  void submit(Request& request);
  // Until it is answered, or the channel is closed, for the reason that it then returns.
  std::optional<std::string> await(Request& request);

  // Moves waiting queries into an empty `slot`, as many as `packed` has room for, and writes their
  // packed planes there. Returns how many; with `wait`, none only if the channel is closed.
  size_t gather(int slot, std::span<uint8_t> packed, bool wait);
  // Each row holds all the logits of one query in `slot`, then its value outputs. With
  // `only_finite`, it returns false and leaves the slot as it is if a wanted number is not.
  bool answer(int slot, std::span<const float> rows, bool only_finite);
  size_t row_length() const;

  // A server that reads these after gathering a batch never answers from older weights than the
  // ones that its queries were promised.
  std::shared_ptr<const network::Weights> weights() const;

  // Wakes every waiting thread. Their exception gives the first `reason`.
  void close(const std::string& reason);

 private:
  struct Part {
    Request* request;
    size_t first;  // of its queries
    size_t count;
  };

  void load(network::Weights weights, std::span<const NetworkInput> samples) override;

  mutable std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<Part> waiting_;
  std::map<int, std::vector<Part>> slots_;
  std::shared_ptr<const network::Weights> weights_;
  std::optional<std::string> closed_;
};

}  // namespace polygames
