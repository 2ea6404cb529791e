#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "daemon/http/message.hpp"

namespace weft::daemon {

/// Threads for work that may block, started as they are needed. What a piece of work throws is logged.
class Workers {
 public:
  explicit Workers(size_t most) : most_(most) {}
  Workers(const Workers&) = delete;
  ~Workers() { stop(); }

  /// Dropped after `stop`.
  void post(std::function<void()> work);
  /// Waits for the work that is running, and drops the rest.
  void stop();

 private:
  void serve();

  const size_t most_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> queue_;
  std::vector<std::thread> threads_;
  size_t idle_ = 0;
  bool stopped_ = false;
};

class Crews {
 public:
  void post(Crew crew, std::function<void()> work) { workers_.at(static_cast<size_t>(crew)).post(std::move(work)); }
  void stop();

 private:
  std::array<Workers, 8> workers_{
      Workers(8),    // quick
      Workers(8),    // bytes
      Workers(16),   // digest
      Workers(4),    // cache
      Workers(8),    // commit
      Workers(4),    // report
      Workers(32),   // join
      Workers(128),  // provider
  };
};

}  // namespace weft::daemon
