#pragma once

#include <stdexcept>
#include <string>

namespace weft::daemon {

/// A well-formed call that cannot be carried out, and changed nothing. The message is for the caller.
class Refusal : public std::runtime_error {
 public:
  enum class Why {
    unauthenticated,
    forbidden,
    not_found,
    conflict,  ///< it does not fit the present state
    gone,      ///< it was there, and will not come back
    damaged,   ///< it should be there, and is missing or not whole
    busy,      ///< the same call may succeed soon
  };

  Refusal(Why why, const std::string& message) : std::runtime_error(message), why_(why) {}
  Why why() const { return why_; }

 private:
  Why why_;
};

}  // namespace weft::daemon
