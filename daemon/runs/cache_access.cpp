#include "daemon/runs/cache_access.hpp"

#include "daemon/base/refusal.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kMostRememberedRuns = 1000;

// A comment on a pull request, or a workflow that follows its own, is likely to build its code without its number.
bool concerns_a_pull_request(const Json& event) {
  const auto starts_with = [&](const char* path, std::string_view start) {
    const Json::json_pointer pointer(path);
    return event.contains(pointer) && event[pointer].is_string() &&
           event[pointer].get<std::string>().starts_with(start);
  };
  return event.contains(Json::json_pointer("/issue/pull_request")) || starts_with("/name", "pull_request") ||
         starts_with("/workflow_run/event", "pull_request") || starts_with("/ref", "refs/pull/");
}

}  // namespace

CacheUser cache_user_of(Database& database, RunId id) {
  const RunRecord run = require_run(database, id);
  return {.repository = run.repository,
          .spec = run.name,
          .run = id,
          .pull_request = run.pull_request,
          .trusted = run.trusted && (run.pull_request > 0 || !concerns_a_pull_request(event_of_run(database, id))),
          .author = run.author};
}

CacheScope CacheAccess::scope_for(const Roster::Post& post) {
  if (post.cache == CacheUse::off) throw Refusal(Refusal::Why::conflict, "this job's task has no `cache`");
  const std::lock_guard lock(mutex_);
  if (!users_.contains(post.run)) {
    if (users_.size() >= kMostRememberedRuns) users_.clear();
    users_.emplace(post.run, cache_user_of(*store_.read(), post.run));
  }
  CacheUser user = users_.at(post.run);
  user.cold = post.cache == CacheUse::cold;
  return scope_of(user);
}

}  // namespace weft::daemon
