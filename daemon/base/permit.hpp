#pragma once

#include <mutex>
#include <semaphore>

namespace weft::daemon {

/// Holds one place of a semaphore for as long as it lives.
class Permit {
 public:
  explicit Permit(std::counting_semaphore<>& places) : places_(places) { places_.acquire(); }
  /// For a place that is taken already.
  Permit(std::counting_semaphore<>& places, std::adopt_lock_t) : places_(places) {}
  Permit(const Permit&) = delete;
  ~Permit() { places_.release(); }

 private:
  std::counting_semaphore<>& places_;
};

}  // namespace weft::daemon
