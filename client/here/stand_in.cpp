#include "client/here/stand_in.hpp"

#include <fstream>

#include "common/text.hpp"

namespace weft::client::here {
namespace {

constexpr Duration kBeatHere = std::chrono::seconds(5);
// After --until, for a job to end and its files to be kept.
constexpr Duration kGraceHere = std::chrono::minutes(2);

std::string query_value(const std::string& target, const std::string& name) {
  for (const std::string& pair : split(target.substr(target.find('?') + 1), '&')) {
    if (pair.starts_with(name + "=")) return url_decode(pair.substr(name.size() + 1));
  }
  return "";
}

int64_t query_number(const std::string& target, const std::string& name) {
  return parse_integer(query_value(target, name)).value_or(0);
}

}  // namespace

agent::StandInAnswer StandIn::answer(const http::Request& request) {
  const std::string& target = request.target;
  const auto body = [&] { return parse_json(request.body, "the agent's request", JsonValues::any); };
  if (target == "/agent/join") return {welcome()};
  if (target == "/agent/next") return next(body());
  if (target == "/agent/heartbeat") return {.held_for = kBeatHere};

  // What follows /agent/jobs/JOB/ATTEMPT/.
  std::vector<std::string> path = split(target.substr(0, target.find('?')), '/');
  path.erase(path.begin(), path.begin() + std::min<ptrdiff_t>(5, std::ssize(path)));
  const std::string call = request.method + " " + join(path, "/");
  results::Writer& writer = row_.writer();
  Json reply = Json::object();
  if (call == "PUT log") {
    reply["size"] = writer.add_to_log(request.body);
  } else if (call == "PUT artifacts") {
    reply["size"] = writer.add_to_artifact(query_value(target, "path"), query_number(target, "offset"), request.body);
  } else if (call == "POST artifacts") {
    reply = commit_artifacts(body());
  } else if (call == "POST costs") {
    writer.add_costs(body());
  } else if (call == "GET costs/previous") {
    reply["edges"] = Json::array();
  } else if (call == "GET inputs") {
    reply = list_inputs(query_number(target, "after"));
  } else if (call.starts_with("GET inputs/")) {
    send_input(parse_integer(path[1]).value(), query_value(target, "path"), request);
  } else {
    throw agent::Refused(404, "this needs a daemon");
  }
  return {reply};
}

Json StandIn::welcome() const {
  protocol::Welcome terms{.grace = kGraceHere, .heartbeat = kBeatHere};
  if (deadline_) terms.time_left = std::chrono::ceil<Duration>(*deadline_ - agent::Clock::now()) + kGraceHere;
  return protocol::encode(terms);
}

agent::StandInAnswer StandIn::next(const Json& handover) {
  if (handover.contains("finished")) row_.finish(protocol::decode_report(handover["finished"]));
  const Row::Next next = member_or(handover, "leaving", false) ? Row::Next() : row_.next();
  return {{{"job", next.job ? protocol::encode(*next.job) : Json()}, {"wait", next.pause.count() > 0}}, next.pause};
}

Json StandIn::commit_artifacts(const Json& batch) {
  Json again = Json::array();
  for (const Json& listed : batch.at("artifacts")) {
    const Artifact artifact = artifact_from_json(listed);
    if (!row_.writer().commit_artifact(artifact)) again.push_back(artifact.path);
  }
  return {{"again", again}};
}

// A page for each need.
Json StandIn::list_inputs(size_t at) {
  if (at == 0) needs_ = row_.needs();
  Json page{{"inputs", Json::array()}, {"next", at + 1 < needs_.size() ? Json(at + 1) : Json()}};
  if (needs_.empty()) return page;
  const results::Entry& need = row_.entry(needs_[at]);
  Json artifacts = Json::array();
  for (const Artifact& artifact : need.attempts.back().record.artifacts)
    artifacts.push_back(artifact_to_json(artifact));
  page["inputs"].push_back(
      {{"name", need.name}, {"job", needs_[at]}, {"attempt", need.attempts.size()}, {"artifacts", artifacts}});
  return page;
}

// The ledger has seen that it is a plain file, and the agent checks its digest.
void StandIn::send_input(uint32_t need, const std::string& path, const http::Request& request) {
  std::ifstream file(row_.entry(need).attempts.back().place / results::kArtifactsFolder / path, std::ios::binary);
  for (std::string block(1 << 16, '\0'); file.read(block.data(), std::ssize(block)) || file.gcount() > 0;)
    request.sink({block.data(), static_cast<size_t>(file.gcount())});
}

}  // namespace weft::client::here
