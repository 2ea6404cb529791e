#include "daemon/github/pull_request_comment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/crypto.hpp"
#include "daemon/store/pull_request_comments.hpp"
#include "daemon/store/runs.hpp"
#include "dashboards/report_page/report_page.hpp"

namespace weft::daemon {
namespace {

bool speaks_for_pull_request(Database& database, const RunRecord& run) {
  if (run.pull_request == 0 || run.partial) return false;
  return std::ranges::none_of(
      runs_of_pull_request(database, run.repository, run.pull_request),
      [&](const RunRecord& other) { return other.id > run.id && other.name == run.name && !other.partial; });
}

std::string hidden_line(const PullRequestComment& comment) { return fmt::format("<!-- weft {} -->\n", comment.mark); }

// Anyone may copy the mark once it is posted, but only into a later comment.
std::optional<int64_t> find_posted(pools::GithubApi& api, const PullRequestComment& comment) {
  std::optional<int64_t> id;
  api.for_each(comment.repository, fmt::format("/issues/{}/comments?per_page=100", comment.pull_request), "",
               [&](const Json& posted) {
                 if (member_or<std::string>(posted, "body", "").starts_with(hidden_line(comment))) id = posted.at("id");
                 return !id;
               });
  return id;
}

// False where someone has deleted it.
bool rewrite_comment(pools::GithubApi& api, const PullRequestComment& comment, const Json& content) {
  try {
    api.patch(comment.repository, fmt::format("/issues/comments/{}", *comment.id), content);
    return true;
  } catch (const pools::HttpError& error) {
    if (error.status() != 404) throw;
    return false;
  }
}

void write_comment(Store& store, pools::GithubApi& api, PullRequestComment comment, const std::string& page) {
  const auto remember = [&] { store.write([&](Database& database) { save_comment(database, comment); }); };
  const auto content = [&] { return Json{{"body", hidden_line(comment) + page}}; };
  // An earlier request may have arrived though its reply did not.
  if (!comment.mark.empty() && !comment.id) comment.id = find_posted(api, comment);
  comment.digest.clear();
  if (comment.id) remember();
  if (!comment.id || !rewrite_comment(api, comment, content())) {
    comment.id.reset();
    comment.mark = random_hex(16);
    remember();
    comment.id =
        api.post(comment.repository, fmt::format("/issues/{}/comments", comment.pull_request), content()).at("id");
  }
  comment.digest = sha256_hex(page);
  remember();
}

}  // namespace

RunPublisher::Publish comment_writer(Store& store, std::function<Json(RunId)> whole_run) {
  return
      [&store, whole_run = std::move(whole_run)](pools::GithubApi& api, const GithubRepository& repository, RunId id) {
        const RunRecord run = require_run(*store.read(), id);
        if (!speaks_for_pull_request(*store.read(), run)) return;
        const PullRequestComment comment = comment_on(*store.read(), repository.name, run.pull_request, run.name);
        // A new comment notifies people, so it waits until there is something to say.
        if (comment.mark.empty() && !has_ended(run.state)) return;
        const Json view = whole_run(id);
        const std::string page = fmt::format("{}\n[Run {}, with its logs]({})\n", report_page::render(view), id,
                                             view.at("url").get<std::string>());
        if (comment.digest != sha256_hex(page)) write_comment(store, api, comment, page);
      };
}

}  // namespace weft::daemon
