#pragma once

#include "daemon/store/database.hpp"

namespace weft::daemon {

/// What is known of weft's comment on a pull request, for one spec.
struct PullRequestComment {
  std::string repository;
  int64_t pull_request = 0;
  std::string spec;
  std::string mark;           ///< empty until it is first sent
  std::optional<int64_t> id;  ///< GitHub's, once that has answered
  std::string digest;         ///< of what it is known to say
};

PullRequestComment comment_on(Database& database, const std::string& repository, int64_t pull_request,
                              const std::string& spec);
void save_comment(Database& database, const PullRequestComment& comment);

}  // namespace weft::daemon
