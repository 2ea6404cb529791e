#include "daemon/store/pull_request_comments.hpp"

namespace weft::daemon {

PullRequestComment comment_on(Database& database, const std::string& repository, int64_t pull_request,
                              const std::string& spec) {
  Rows row =
      database.query("SELECT * FROM pull_request_comments WHERE repository = ? AND pull_request = ? AND spec = ?",
                     repository, pull_request, spec);
  if (!row.next()) return {repository, pull_request, spec};
  return {repository, pull_request, spec, row.text("mark"), row.optional_integer("comment"), row.text("digest")};
}

void save_comment(Database& database, const PullRequestComment& comment) {
  database.run("INSERT OR REPLACE INTO pull_request_comments VALUES (?, ?, ?, ?, ?, ?)", comment.repository,
               comment.pull_request, comment.spec, comment.mark, comment.id, comment.digest);
}

}  // namespace weft::daemon
