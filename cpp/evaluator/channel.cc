#include "cpp/evaluator/channel.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace polygames {
namespace {

class ChannelEvaluator final : public Evaluator {
 public:
  explicit ChannelEvaluator(Channel& channel) : channel_(channel) {}

  void begin(std::span<Query* const> queries) override {
    const EncoderInfo& info = channel_.encoder()->info();
    const size_t bytes = info.planes.packed_bytes();
    const size_t row_length = channel_.row_length();
    std::vector<uint32_t>& columns = request_.columns;
    queries_.assign(queries.begin(), queries.end());
    request_.packed.resize(queries.size() * bytes);
    request_.starts.assign(1, 0);
    columns.clear();
    for (size_t i = 0; i < queries.size(); ++i) {
      const NetworkInput& input = queries[i]->input;
      input.planes.pack(&request_.packed[i * bytes]);
      columns.insert(columns.end(), input.legal.begin(), input.legal.end());
      for (uint32_t value = info.logits(); value < row_length; ++value) columns.push_back(value);
      request_.starts.push_back(columns.size());
    }
    request_.answers.resize(columns.size());
    channel_.submit(request_);
  }

  void finish() override {
    if (const auto reason = channel_.await(request_)) throw std::runtime_error(*reason);
    for (size_t i = 0; Query* query : queries_) {
      const float* logits = &request_.answers[request_.starts[i++]];
      const float* values = logits + query->input.legal.size();
      query->logits.assign(logits, values);
      query->value = value_from_outputs(channel_.game()->info(), values);
    }
    queries_.clear();
  }

  void abandon() noexcept override { channel_.await(request_); }

 private:
  Channel& channel_;
  std::vector<Query*> queries_;
  Channel::Request request_;
};

}  // namespace

std::unique_ptr<Evaluator> Channel::new_evaluator() {
  return std::make_unique<ChannelEvaluator>(*this);
}

void Channel::submit(Request& request) {
  const std::scoped_lock lock(mutex_);
  if (!weights_) throw std::runtime_error("the model has been given no weights");
  request.unanswered = request.starts.size() - 1;
  if (closed_ || request.unanswered == 0) return;
  waiting_.push_back({&request, 0, request.unanswered});
  submitted_.notify_all();
}

std::optional<std::string> Channel::await(Request& request) {
  std::unique_lock lock(mutex_);
  request.answered.wait(lock, [&] { return request.unanswered == 0 || closed_; });
  return closed_;
}

size_t Channel::gather(int slot, std::span<uint8_t> packed, bool wait) {
  const size_t bytes = encoder()->info().planes.packed_bytes();
  const size_t room = packed.size() / bytes;
  std::unique_lock lock(mutex_);
  if (wait) submitted_.wait(lock, [&] { return !waiting_.empty() || closed_; });
  std::vector<Part>& batch = slots_[slot];
  if (!batch.empty()) throw std::invalid_argument("the slot's last batch is not answered");
  size_t rows = 0;
  while (!waiting_.empty() && rows < room) {
    auto& [request, first, left] = waiting_.front();
    const size_t count = std::min(left, room - rows);
    batch.push_back({request, first, count});
    std::copy_n(&request->packed[first * bytes], count * bytes, &packed[rows * bytes]);
    rows += count;
    first += count;
    left -= count;
    if (left == 0) waiting_.pop_front();
  }
  return rows;
}

size_t Channel::row_length() const {
  return encoder()->info().logits() + value_outputs(game()->info());
}

bool Channel::answer(int slot, std::span<const float> rows, bool only_finite) {
  const size_t length = row_length();
  const std::scoped_lock lock(mutex_);
  std::vector<Part>& batch = slots_[slot];
  bool finite = true;
  for (const auto& [request, first, count] : batch) {
    if (rows.size() < count * length) {
      throw std::invalid_argument("there are fewer answers than queries");
    }
    for (size_t query = first; query < first + count; ++query, rows = rows.subspan(length)) {
      for (size_t i = request->starts[query]; i < request->starts[query + 1]; ++i) {
        request->answers[i] = rows[request->columns[i]];
        finite &= std::isfinite(request->answers[i]);
      }
    }
  }
  if (only_finite && !finite) return false;
  for (const auto& [request, first, count] : batch) {
    request->unanswered -= count;
    if (request->unanswered == 0) request->answered.notify_one();
  }
  batch.clear();
  return true;
}

std::shared_ptr<const network::Weights> Channel::weights() const {
  const std::scoped_lock lock(mutex_);
  return weights_;
}

void Channel::close(const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (!closed_) closed_ = reason;
  for (const Part& part : waiting_) part.request->answered.notify_one();
  for (const auto& [slot, batch] : slots_) {
    for (const Part& part : batch) part.request->answered.notify_one();
  }
  // Their owners are about to leave, so nothing may point to the requests.
  waiting_.clear();
  slots_.clear();
  submitted_.notify_all();
}

void Channel::load(network::Weights weights, std::span<const NetworkInput> /*samples*/) {
  auto shared = std::make_shared<const network::Weights>(std::move(weights));
  const std::scoped_lock lock(mutex_);
  weights_.swap(shared);
}

}  // namespace polygames
