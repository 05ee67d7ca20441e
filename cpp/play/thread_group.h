#pragma once

#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace polygames {

// Threads whose first exception is kept for their owner.
class ThreadGroup {
 public:
  // `stop` must make every thread's work return. It is called when one throws, and by join.
  explicit ThreadGroup(std::function<void()> stop) : stop_(std::move(stop)) {}
  ~ThreadGroup() { join(); }

  void start(std::function<void()> work);
  void join();
  void rethrow_failure() const;

 private:
  std::function<void()> stop_;
  std::mutex threads_mutex_;
  std::vector<std::thread> threads_;
  mutable std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace polygames
