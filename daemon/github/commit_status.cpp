#include "daemon/github/commit_status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/runs/gate.hpp"
#include "daemon/store/commit_statuses.hpp"
#include "daemon/store/runs.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kLongestDescription = 140;

bool is_commit_hash(const std::string& text) {
  return (text.size() == 40 || text.size() == 64) && text.find_first_not_of("0123456789abcdefABCDEF") == text.npos;
}

std::string status_state(const Gate& gate) {
  if (gate.passed) return "success";
  if (!has_ended(gate.state)) return "pending";
  return gate.state == State::cancelled ? "error" : "failure";
}

std::string status_description(const Gate& gate) {
  std::string text = gate.detail;
  if (gate.state == State::queued || gate.state == State::running) text = "the run has begun";
  if (gate.state == State::failed && !gate.jobs.empty()) {
    const JobRecord& job = gate.jobs.front();
    const bool has_cause = job.outcome && job.outcome->cause;
    text += fmt::format("; {}: {}", job.name, has_cause ? to_string(*job.outcome->cause) : to_string(job.state));
  }
  text = fmt::format("Run {}: {}", gate.run, display_text(text));
  // GitHub refuses a description with a character of four bytes, and counts the others' length its own way.
  std::ranges::replace_if(text, [](unsigned char byte) { return byte > '~'; }, '?');
  return text.size() <= kLongestDescription ? text : text.substr(0, kLongestDescription - 3) + "...";
}

void publish_status(Store& store, const std::string& url, pools::GithubApi& api, const GithubRepository& repository,
                    RunId id) {
  auto database = store.read();
  const RunRecord run = require_run(*database, id);
  // A run that was cut down by --where says nothing of the commit, and one that a newer run replaced has had its say.
  if (!is_commit_hash(run.commit) || run.partial || has_newer_whole_run(*database, id)) return;
  const Gate gate = judge_run(*database, id);
  const Json status = {{"state", status_state(gate)},
                       {"context", "weft/" + run.name},
                       {"description", status_description(gate)},
                       {"target_url", run_url(url, id)}};
  if (dump_json(status) == told_status(*database, id)) return;
  database.reset();
  const auto remember = [&](const std::string& told) {
    store.write([&](Database& writer) { save_told_status(writer, id, told); }, Store::Sync::later);
  };
  // Until the reply is here, nobody knows what GitHub shows.
  remember("");
  api.post(repository.name, "/statuses/" + run.commit, status);
  remember(dump_json(status));
}

}  // namespace

RunPublisher::Publish commit_status_writer(Store& store, std::string url) {
  return std::bind_front(publish_status, std::ref(store), std::move(url));
}

}  // namespace weft::daemon
