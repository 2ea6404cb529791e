#include "daemon/http/workers.hpp"

#include <spdlog/spdlog.h>

#include "common/text.hpp"

namespace weft::daemon {

void Workers::post(std::function<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    queue_.push_back(std::move(work));
    if (queue_.size() > idle_ && threads_.size() < most_) threads_.emplace_back([this] { serve(); });
  }
  wake_.notify_one();
}

void Workers::stop() {
  std::deque<std::function<void()>> dropped;  // destroyed outside the lock, since that may post
  {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    dropped.swap(queue_);
  }
  wake_.notify_all();
  for (auto& thread : threads_) thread.join();
  threads_.clear();
}

void Workers::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    ++idle_;
    wake_.wait(lock, [this] { return stopped_ || !queue_.empty(); });
    --idle_;
    if (stopped_) return;
    const auto work = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    try {
      work();
    } catch (const std::exception& error) {
      spdlog::error("background work failed: {}", display_text(error.what()));
    }
  }
}

void Crews::stop() {
  for (Workers& workers : workers_) workers.stop();
}

}  // namespace weft::daemon
