#include "cpp/play/thread_group.h"

namespace polygames {

void ThreadGroup::start(std::function<void()> work) {
  const std::scoped_lock threads_lock(threads_mutex_);
  threads_.emplace_back([this, work = std::move(work)] {
    try {
      work();
    } catch (...) {
      {
        const std::scoped_lock lock(failure_mutex_);
        if (!failure_) failure_ = std::current_exception();
      }
      stop_();
    }
  });
}

void ThreadGroup::join() {
  stop_();
  const std::scoped_lock lock(threads_mutex_);
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void ThreadGroup::rethrow_failure() const {
  const std::scoped_lock lock(failure_mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace polygames
