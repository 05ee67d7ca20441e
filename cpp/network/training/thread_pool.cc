#include "cpp/network/training/thread_pool.h"

#include <chrono>

#include "cpp/network/training/require.h"

namespace polygames::network::training {
namespace {

constexpr int kMostThreads = 1 << 12;
// Longer than the gap between two layers, as waking a thread can take as long as a layer does.
constexpr std::chrono::microseconds kSpinTime(200);

void wait_for_change(const std::atomic<uint32_t>& value, uint32_t old) {
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  while (value == old && std::chrono::steady_clock::now() < end) std::this_thread::yield();
  value.wait(old);
}

}  // namespace

ThreadPool::ThreadPool(int threads) {
  require(threads > 0 && threads <= kMostThreads, "the number of threads is out of range");
  try {
    for (int thread = 1; thread < threads; ++thread) {
      threads_.emplace_back(&ThreadPool::serve, this, thread);
    }
  } catch (...) {
    stop();
    throw;
  }
}

void ThreadPool::run(const void* work, Call call) {
  start_round(work, call);
  call(work, 0);
  while (const uint32_t left = unfinished_) wait_for_change(unfinished_, left);
}

void ThreadPool::start_round(const void* work, Call call) {
  work_ = work;
  call_ = call;
  unfinished_ = threads_.size();
  ++round_;
  round_.notify_all();
}

void ThreadPool::serve(int thread) {
  for (uint32_t round = 0;; ++round) {
    wait_for_change(round_, round);
    if (call_ == nullptr) return;
    call_(work_, thread);
    if (--unfinished_ == 0) unfinished_.notify_one();
  }
}

void ThreadPool::stop() {
  start_round(nullptr, nullptr);
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace polygames::network::training
