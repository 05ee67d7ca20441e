// Runs one function on several threads at once, many times a millisecond.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace polygames::network::training {

class ThreadPool {
 public:
  // The caller of run() is one of the threads.
  explicit ThreadPool(int threads);
  ~ThreadPool() { stop(); }

  // Calls work(thread) on each thread, and returns when all have. `work` must not throw.
  template <class Work>
  void run(const Work& work) {
    run(&work, [](const void* erased, int thread) { (*static_cast<const Work*>(erased))(thread); });
  }

 private:
  using Call = void (*)(const void* work, int thread);  // as std::function might allocate

  void run(const void* work, Call call);
  void start_round(const void* work, Call call);
  void serve(int thread);
  void stop();

  const void* work_ = nullptr;
  Call call_ = nullptr;  // null tells the threads to end
  std::atomic<uint32_t> round_ = 0;
  std::atomic<uint32_t> unfinished_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace polygames::network::training
