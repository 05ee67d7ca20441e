#include "cpp/evaluator/channel.h"

#include <algorithm>
#include <stdexcept>

namespace polygames {
namespace {

class ChannelEvaluator final : public Evaluator {
 public:
  explicit ChannelEvaluator(Channel& channel) : channel_(channel) {}
  void begin(std::span<Query* const> queries) override { channel_.submit(queries, unanswered_); }
  void finish() override {
    if (const auto reason = channel_.await(unanswered_)) throw std::runtime_error(*reason);
  }
  void abandon() noexcept override { channel_.await(unanswered_); }

 private:
  Channel& channel_;
  size_t unanswered_ = 0;
};

}  // namespace

std::unique_ptr<Evaluator> Channel::new_evaluator() {
  return std::make_unique<ChannelEvaluator>(*this);
}

void Channel::submit(std::span<Query* const> queries, size_t& unanswered) {
  const std::scoped_lock lock(mutex_);
  if (!weights_) throw std::runtime_error("the model has been given no weights");
  if (closed_) return;
  unanswered = queries.size();
  for (Query* query : queries) waiting_.push_back({query, &unanswered});
  submitted_.notify_all();
}

std::optional<std::string> Channel::await(const size_t& unanswered) {
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] { return unanswered == 0 || closed_; });
  return closed_;
}

size_t Channel::gather(int slot, std::span<uint8_t> packed, bool wait) {
  const size_t bytes = encoder()->info().planes.packed_bytes();
  std::unique_lock lock(mutex_);
  if (wait) submitted_.wait(lock, [&] { return !waiting_.empty() || closed_; });
  std::vector<Entry>& batch = slots_[slot];
  if (!batch.empty()) throw std::invalid_argument("the slot's last batch is not answered");
  for (; !waiting_.empty() && packed.size() >= bytes; packed = packed.subspan(bytes)) {
    batch.push_back(waiting_.front());
    waiting_.pop_front();
    batch.back().query->input.planes.pack(packed.data());
  }
  return batch.size();
}

size_t Channel::row_length() const {
  return encoder()->info().logits() + value_outputs(game()->info());
}

void Channel::answer(int slot, std::span<const float> rows) {
  const std::scoped_lock lock(mutex_);
  std::vector<Entry>& batch = slots_[slot];
  if (rows.size() < batch.size() * row_length()) {
    throw std::invalid_argument("there are fewer answers than queries");
  }
  const float* row = rows.data();
  for (const auto& [query, unanswered] : batch) {
    query->logits.resize(query->input.legal.size());
    std::ranges::transform(query->input.legal, query->logits.begin(),
                           [&](Logit i) { return row[i]; });
    query->value = value_from_outputs(game()->info(), row + encoder()->info().logits());
    --*unanswered;
    row += row_length();
  }
  batch.clear();
  answered_.notify_all();
}

std::shared_ptr<const network::Weights> Channel::weights() const {
  const std::scoped_lock lock(mutex_);
  return weights_;
}

void Channel::close(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!closed_) closed_ = reason;
  // Their owners are about to leave, so nothing may point to the queries.
  waiting_.clear();
  slots_.clear();
  submitted_.notify_all();
  answered_.notify_all();
}

void Channel::load(network::Weights weights, std::span<const NetworkInput> /*samples*/) {
  auto shared = std::make_shared<const network::Weights>(std::move(weights));
  const std::scoped_lock lock(mutex_);
  weights_.swap(shared);
}

}  // namespace polygames
