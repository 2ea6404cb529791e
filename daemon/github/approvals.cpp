#include "daemon/github/approvals.hpp"

#include <fmt/format.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/base/pause.hpp"
#include "daemon/engine/alarm.hpp"
#include "runners/pools/github/github_api.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kWholeHashDigits = 40;
const std::string kApprovalsTopic = "approvals";

// Anyone can make a commit with the same first digits. So a short hash counts only if it fits one commit of the pull
// request, and that one was known before the comment was written.
std::vector<RunId> held_runs_of(Database& database, const PullRequest& pull_request, const std::string& hash,
                                Time commented_at) {
  std::vector<RunId> held;
  std::set<std::string> commits;
  Time first_seen = Time::max();
  for (const RunRecord& run : runs_of_pull_request(database, pull_request.repository, pull_request.number)) {
    if (!lower(run.commit).starts_with(hash)) continue;
    if (run.state == State::held) held.push_back(run.id);
    commits.insert(lower(run.commit));
    first_seen = std::min(first_seen, run.created_at);
  }
  // GitHub's times are whole seconds.
  const bool sure =
      hash.size() >= kWholeHashDigits || (commits.size() == 1 && first_seen < commented_at + std::chrono::seconds(1));
  return sure ? held : std::vector<RunId>();
}

}  // namespace

std::vector<std::string> approved_commits(const std::string& comment) {
  static const RE2 command(R"((?i) {0,3}/ok[ -]to[ -]test\s+([0-9a-f]{7,64})\s*)");
  std::vector<std::string> commits;
  bool in_code = false;
  for (const auto& line : split(comment, '\n')) {
    if (trim(line).starts_with("```") || trim(line).starts_with("~~~")) in_code = !in_code;
    if (std::string commit; !in_code && RE2::FullMatch(line, command, &commit)) commits.push_back(lower(commit));
  }
  return commits;
}

Approvals::Approvals(const GithubConfig& config, Store& store, Engine& engine, Changes& changes,
                     WriteAccess write_access)
    : config_(config), store_(store), engine_(engine), changes_(changes), write_access_(std::move(write_access)) {
  // The comment may be there before the run.
  engine.listen([&changes](const Scheduler& scheduler, const Effects& effects) {
    const auto is_held = [&](RunId id) { return scheduler.find_run(id)->state == State::held; };
    if (std::ranges::any_of(effects.moved_runs, is_held)) changes.notify(kApprovalsTopic);
  });
}

void Approvals::apply(const PullRequest& pull_request, const Json& comment) {
  const auto user = member_or<std::string>(member_or(comment, "user", Json::object()), "login", "");
  const auto written = parse_time(member_or<std::string>(comment, "created_at", "")).value_or(Time());
  for (const auto& hash : approved_commits(member_or<std::string>(comment, "body", ""))) {
    const auto runs = held_runs_of(*store_.read(), pull_request, hash, written);
    // `author_association` is no proof: a MEMBER of the organisation may only be able to read.
    if (runs.empty() || !write_access_ || write_access_(pull_request.repository, user) != true) continue;
    engine_.apply([&](Scheduler& scheduler) {
      for (const RunId id : runs) {
        const Run* run = scheduler.find_run(id);
        if (run != nullptr && run->state == State::held) scheduler.approve(id, user);
      }
    });
  }
}

void Approvals::read_comments() {
  const auto api = pools::GithubApi::shared(config_.access);
  const auto held = pull_requests_with_held_runs(*store_.read());
  for (const PullRequest& one : held) {
    try {
      api->for_each(one.repository, fmt::format("/issues/{}/comments?per_page=100", one.number), "",
                    [&](const Json& comment) {
                      apply(one, comment);
                      return true;
                    });
    } catch (const pools::PoolError& error) {
      spdlog::warn("cannot read the comments of {}#{}: {}", one.repository, one.number, display_text(error.what()));
    }
  }
}

void Approvals::poll(const std::stop_token& stop) {
  if (!config_.has_credential()) return;
  while (!stop.stop_requested()) {
    const uint64_t mark = changes_.mark();
    try {
      read_comments();
    } catch (const std::exception& error) {
      spdlog::error("cannot look for approvals: {}", display_text(error.what()));
    }
    const Alarm alarm(changes_, kApprovalsTopic, mark, stop);
    pause_unless_stopped(alarm.token(), config_.poll);
  }
}

}  // namespace weft::daemon
