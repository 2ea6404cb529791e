#include "daemon/cache/claims.hpp"

#include <algorithm>

namespace weft::daemon {

bool Claims::take(const std::string& key, const std::string& holder, Instant now, Instant until) {
  if (claims_.size() >= sweep_at_) {
    std::erase_if(claims_, [&](const auto& entry) { return entry.second.until <= now; });
    sweep_at_ = std::max<size_t>(1024, 2 * claims_.size());
  }
  if (is_held(key, now) && claims_.at(key).holder != holder) return false;
  claims_[key] = {holder, until};
  return true;
}

bool Claims::is_held(const std::string& key, Instant now) const {
  const auto claim = claims_.find(key);
  return claim != claims_.end() && claim->second.until > now;
}

void Claims::release(const std::string& key, const std::string& holder) {
  const auto claim = claims_.find(key);
  if (claim != claims_.end() && claim->second.holder == holder) claims_.erase(claim);
}

}  // namespace weft::daemon
