#include "daemon/runs/trust.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "common/units.hpp"

namespace weft::daemon {
namespace {

// The first of the paths that leads to text or a number.
std::string event_text(const Json& event, std::initializer_list<std::string_view> paths) {
  for (const auto path : paths) {
    const Json* node = &event;
    for (const auto& name : split(path, '.')) {
      node = node != nullptr && node->is_object() && node->contains(name) ? &node->at(name) : nullptr;
    }
    if (node != nullptr && node->is_string()) return *node;
    if (node != nullptr && (node->is_number() || node->is_boolean())) return dump_json(*node);
  }
  return "";
}

// GitHub starts these only for someone with write access. A fork's `pull_request` gets no OIDC token in a public
// repository.
bool needs_write_access(const std::string& workflow_event) {
  constexpr std::array kEvents{"push",     "pull_request", "workflow_dispatch", "repository_dispatch",
                               "schedule", "merge_group",  "release",           "create",
                               "delete",   "deployment"};
  return std::ranges::count(kEvents, workflow_event) > 0;
}

// A fork that was deleted leaves null in place of its repository, and its commits can still be built.
bool has_deleted_head(const Json& event) {
  return std::ranges::any_of(std::array{"/pull_request/head/repo", "/workflow_run/head_repository"},
                             [&](const char* path) {
                               const Json::json_pointer pointer(path);
                               return event.contains(pointer) && event.at(pointer).is_null();
                             });
}

bool comes_from_fork(const Json& event) {
  if (has_deleted_head(event) || lower(event_text(event, {"fork"})) == "true") return true;
  const std::string head =
      event_text(event, {"pull_request.head.repo.full_name", "workflow_run.head_repository.full_name"});
  const std::string base = event_text(event, {"pull_request.base.repo.full_name", "repository.full_name"});
  if (!head.empty() && !base.empty()) return lower(head) != lower(base);
  return lower(event_text(event, {"pull_request.head.repo.fork"})) == "true";
}

std::string doubt_about(const CodeHost& host, const Caller& caller, const std::string& repository, const Json& event,
                        int64_t pull_request) {
  const auto lacks_access = [&](const std::string& user) {
    const bool can_ask = host.write_access && !user.empty() && !repository.empty();
    const auto access = can_ask ? host.write_access(repository, user) : std::nullopt;
    if (access == true) return std::string();
    return fmt::format("{} {} write access", user.empty() ? "the author" : quote(user),
                       access ? "has no" : "is not known to have");
  };
  if (!caller.workflow_repository.empty() && !needs_write_access(caller.workflow_event)) {
    if (auto doubt = lacks_access(caller.workflow_actor); !doubt.empty()) return doubt;
  }
  // A private repository can send write tokens to forks, whose own workflow file then says what `event` is.
  if (caller.workflow_event == "pull_request" && !caller.workflow_is_public) {
    const auto origin = host.pull_request ? host.pull_request(repository, pull_request) : std::nullopt;
    if (!origin)
      return "weft cannot tell without a GitHub credential that reads pull requests whether this is a fork's";
    for (const std::string& user : {origin->opener, caller.workflow_actor}) {
      if (auto doubt = origin->is_fork ? lacks_access(user) : ""; !doubt.empty()) return doubt;
    }
  }
  if (!comes_from_fork(event)) return "";
  // Whoever pushed counts as well as whoever opened the pull request, and the event's `sender` is the one who pushed.
  const std::string opener = event_text(event, {"pull_request.user.login", "workflow_run.actor.login", "author"});
  const std::string pusher = event_text(event, {"sender.login"});
  const std::string doubt = lacks_access(opener);
  return doubt.empty() && !pusher.empty() && pusher != opener ? lacks_access(pusher) : doubt;
}

}  // namespace

std::string author_of(const Caller& caller) {
  return caller.workflow_actor.empty() ? caller.name.substr(0, caller.name.find(kBrowserMark)) : caller.workflow_actor;
}

int64_t pull_request_of(const Caller& caller, const Json& event) {
  const std::string number = caller.workflow_ref.starts_with("refs/pull/")
                                 ? split(caller.workflow_ref, '/')[2]
                                 : event_text(event, {"pull_request.number", "pull_request", "number"});
  return std::max<int64_t>(0, parse_integer(number).value_or(0));
}

Provenance provenance_of(const CodeHost& host, const Caller& caller, const std::string& repository, const Json& event) {
  Provenance provenance;
  provenance.author = author_of(caller);
  provenance.pull_request = pull_request_of(caller, event);
  const std::string title = event_text(event, {"title", "pull_request.title", "head_commit.message"});
  provenance.title = title.substr(0, std::min<size_t>(title.find_first_of("\r\n"), 500));
  provenance.branch = event_text(event, {"branch", "pull_request.head.ref"}).substr(0, 500);
  constexpr std::string_view kHeads = "refs/heads/";
  if (const std::string ref = event_text(event, {"ref"}); provenance.branch.empty() && ref.starts_with(kHeads))
    provenance.branch = ref.substr(kHeads.size(), 500);
  provenance.base_branch =
      event_text(event, {"base_branch", "pull_request.base.ref", "repository.default_branch"}).substr(0, 500);
  provenance.doubt = doubt_about(host, caller, repository, event, provenance.pull_request);
  return provenance;
}

}  // namespace weft::daemon
