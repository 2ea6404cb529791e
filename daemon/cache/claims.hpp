#pragma once

#include <chrono>
#include <map>
#include <string>

namespace weft::daemon {

/// Who is compiling what. It lives in memory: after a restart the holders renew their claims, and at worst a compile
/// is done twice. No clock and no lock.
class Claims {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  /// Takes or renews it until then. False where another holds it.
  bool take(const std::string& key, const std::string& holder, Instant now, Instant until);
  bool is_held(const std::string& key, Instant now) const;
  void release(const std::string& key, const std::string& holder);
  void end(const std::string& key) { claims_.erase(key); }

 private:
  struct Claim {
    std::string holder;
    Instant until;
  };

  std::map<std::string, Claim> claims_;
  size_t sweep_at_ = 1024;
};

}  // namespace weft::daemon
