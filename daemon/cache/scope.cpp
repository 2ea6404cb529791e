#include "daemon/cache/scope.hpp"

#include <fmt/format.h>

#include "common/text.hpp"

namespace weft::daemon {

CacheScope scope_of(const CacheUser& user) {
  CacheScope scope{user.repository.empty() ? "spec " + user.spec : user.repository, {"branches"}, user.run, user.cold};
  std::string own;
  if (!user.trusted) {
    // The number is the submitter's word, so it must not lead to the shelf of one who is trusted, or of anyone else.
    own = user.pull_request > 0 ? fmt::format("pull request {} by {}", user.pull_request, user.author)
                                : fmt::format("run {}", user.run);
  } else if (user.pull_request > 0) {
    own = fmt::format("pull request {}", user.pull_request);
  }
  if (!own.empty()) scope.shelves.insert(scope.shelves.begin(), own);
  return scope;
}

}  // namespace weft::daemon
