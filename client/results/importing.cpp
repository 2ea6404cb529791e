#include "client/results/importing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "client/results/history.hpp"
#include "client/results/history_run.hpp"
#include "client/results/record.hpp"
#include "client/results/results.hpp"
#include "client/results/trials.hpp"
#include "common/text.hpp"

namespace weft::client::results {
namespace {

// Proxies allow a megabyte.
constexpr size_t kImportPieceBytes = 512 << 10;

/// Calls `send` with parts of the list, and at least once.
void in_pieces(const Json& list, const std::function<void(const Json& piece, bool is_last)>& send) {
  Json piece = Json::array();
  size_t bytes = 0;
  for (const Json& item : list) {
    if (bytes >= kImportPieceBytes) {
      send(std::exchange(piece, Json::array()), false);
      bytes = 0;
    }
    piece.push_back(item);
    bytes += dump_json(item).size();
  }
  send(piece, true);
}

std::string result_name(const Json& attempt) {
  return fs::path(member_or<std::string>(attempt, "folder", "")).filename().string();
}

// A view has a report's members and its details side by side.
Json imported_attempt(Json view, size_t number, const Json& run) {
  Json attempt{{"number", number},
               {"started_at", view.value("started_at", run.at("created_at"))},
               {"warm", member_or(view, "warm", false)},
               {"costs", member_or(view, "costs", Json())},
               {"report", protocol::encode(protocol::decode_report(view))}};
  if (view.contains("folder")) view["result"] = result_name(view);
  for (const auto& [name, value] : attempt["report"].items()) view.erase(name);
  for (const char* name : {"number", "name", "task", "matrix", "pool", "allowed_failure", "earlier", "folder", "warm",
                           "costs", "artifacts", "runner", "queued_at", "started_at", "ended_at"})
    view.erase(name);
  for (const auto& [name, value] : view.items()) {
    if (!value.is_null()) attempt["report"]["details"][name] = value;
  }
  return attempt;
}

Json imported_attempts(const Json& job, const Json& run) {
  Json attempts = Json::array();
  if (job.at("state") == "skipped") return attempts;
  if (!job.contains("attempts")) {
    const auto newest_first = attempts_in_history(job);
    for (auto attempt = newest_first.rbegin(); attempt != newest_first.rend(); ++attempt)
      attempts.push_back(imported_attempt(**attempt, attempts.size() + 1, run));
    return attempts;
  }
  for (const Json& attempt : job["attempts"]) attempts.push_back(imported_attempt(attempt, attempts.size() + 1, run));
  if (job.at("problem").is_null()) return attempts;
  if (job["problem"] == "unfinished") attempts.erase(attempts.size() - 1);
  Json failure{{"started_at", run.at("ended_at")}};
  for (const char* name : {"state", "cause", "evidence", "advice", "problem"}) failure[name] = job.at(name);
  attempts.push_back(imported_attempt(failure, 0, run));
  return attempts;
}

void send_costs(Api& api, const std::string& path, const Json& attempt) {
  const auto began = parse_time(attempt.at("started_at").get<std::string>()).value().time_since_epoch().count();
  const Json edges = read_edges(attempt);
  const Json tests = read_tests(attempt);
  if (edges.empty() && tests.empty()) return;
  in_pieces(tests,
            [&](const Json& piece, bool) { api.post_repeatable(path, {{"began_ms", began}, {"tests", piece}}); });
  in_pieces(edges, [&](const Json& piece, bool is_last) {
    api.post_repeatable(path, {{"began_ms", began}, {"edges", piece}, {"end", is_last}});
  });
}

void send_log(Api& api, const std::string& path, const Json& attempt) {
  const int64_t size = std::min(member_or<int64_t>(attempt, "log_bytes", 0), kMostLogBytes);
  for (int64_t offset = 0;; offset += kImportPieceBytes) {
    const std::string piece = read_log(attempt, offset, kImportPieceBytes);
    const bool is_last = piece.size() < kImportPieceBytes || offset + std::ssize(piece) >= size;
    api.send({"PUT", fmt::format("{}?offset={}&end={:d}", path, offset, is_last), {}, piece});
    if (is_last) return;
  }
}

Json import_run(Api& api, const Json& run, const std::string& repository, int64_t& logs) {
  Json body = Json::object();
  for (const char* name : {"name", "state", "repository", "commit", "branch", "title", "pull_request", "params",
                           "history_params", "created_at", "seconds"})
    body[name] = run.value(name, Json());
  body["edits"] = edits_of(run);
  if (!repository.empty()) body["repository"] = repository;
  Json jobs = Json::array();
  std::map<std::pair<std::string, std::string>, const Json*> results;
  for (const Json& job : run.at("jobs")) {
    Json& sent = jobs.emplace_back();
    for (const char* name : {"name", "task", "matrix", "pool", "allowed_failure"}) sent[name] = job.value(name, Json());
    sent["attempts"] = imported_attempts(job, run);
    if (!job.contains("attempts")) continue;
    for (const Json& attempt : job["attempts"]) results[{job["name"], result_name(attempt)}] = &attempt;
  }
  Json reply;
  in_pieces(jobs, [&](const Json& piece, bool) {
    body["jobs"] = piece;
    reply = api.post_repeatable("/results", body);
  });
  for (const Json& wanted : reply.at("without_log")) {
    const auto found = results.find({wanted.at("name"), wanted.at("result")});
    if (found == results.end()) continue;
    const std::string path =
        fmt::format("/results/{}/{}", dump_json(wanted.at("job")), dump_json(wanted.at("attempt")));
    send_costs(api, path + "/costs", *found->second);
    send_log(api, path + "/log", *found->second);
    ++logs;
  }
  return {{"id", reply.at("run")},
          {"url", reply.at("url")},
          {"name", run.at("name")},
          {"state", run.at("state")},
          {"jobs", jobs.size()}};
}

}  // namespace

Json import_folder(Api& api, const fs::path& folder, const std::string& repository) {
  std::vector<Json> runs = read_history(folder);
  std::ranges::reverse(runs);
  if (Json run = read_run(folder, {}); !run.at("jobs").empty()) runs.push_back(std::move(run));
  if (runs.empty())
    throw InputError(quote(folder.string()) +
                     " holds neither results nor history; give a folder of --results or --history");
  Json imported = Json::array();
  int64_t logs = 0;
  for (const Json& run : runs) imported.push_back(import_run(api, run, repository, logs));
  return {{"runs", imported}, {"logs", logs}};
}

}  // namespace weft::client::results
