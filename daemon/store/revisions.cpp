#include "daemon/store/revisions.hpp"

#include <fmt/format.h>

#include "common/revision.hpp"
#include "common/text.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

std::pair<Code, std::string> compare_code(const RunRecord& run, const Revision& ran, int attempt) {
  const std::string commit = lower(run.revision ? run.revision->commit : run.commit);
  // A source may name a branch or a tag, which says nothing of the commit.
  if (commit.size() < 7 || commit.find_first_not_of("0123456789abcdef") != std::string::npos) return {Code::same, ""};
  if (!ran.commit.starts_with(commit)) {
    const std::string text = fmt::format("it ran on the commit {:.12}, and its run is for {:.12}", ran.commit, commit);
    if (run.pull_request > 0 && !run.revision) return {Code::merged, text + "; weft takes it for their merge commit"};
    return {Code::foreign, text + "; start a new run"};
  }
  if (!run.revision || run.revision->changes == ran.changes) return {Code::same, ""};
  const std::string text = "it ran with other local changes than its run began with";
  return attempt > 1 ? std::pair(Code::foreign, text + "; start a new run") : std::pair(Code::edited, text);
}

}  // namespace

Code judge_code(Database& database, RunId run, protocol::Report& report) {
  const auto ran = revision_from_json(report.details.value("revision", Json()));
  if (!ran) return Code::same;
  const auto [code, warning] = compare_code(require_run(database, run), *ran, report.attempt);
  if (code == Code::same) return code;
  Json& warnings = report.details["warnings"];
  if (!warnings.is_array()) warnings = Json::array();
  warnings.insert(warnings.begin(), warning);
  return code;
}

CodeOfRun code_of_run(Database& database, RunId run) {
  Rows row = database.query(
      "SELECT a.code, min(j.id), j.name, count(*) AS jobs FROM jobs j JOIN attempts a ON a.job = j.id AND "
      "a.number = j.attempt WHERE j.run = ? AND a.code > 0 GROUP BY a.code ORDER BY a.code DESC",
      run);
  if (!row.next()) return {};
  return {static_cast<Code>(row.integer("code")), row.text("name"), row.integer("jobs")};
}

}  // namespace weft::daemon
