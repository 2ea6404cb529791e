#include "common/protocol.hpp"

namespace weft::protocol {
namespace {

std::string text_member(const Json& object, std::string_view key) { return member_or<std::string>(object, key, ""); }
int64_t integer_member(const Json& object, std::string_view key) { return member_or<int64_t>(object, key, 0); }
bool has_member(const Json& object, std::string_view key) { return object.contains(key) && !object[key].is_null(); }

Json encode_leg(const Leg& leg) {
  return {{"number", leg.number},
          {"helper", leg.helper},
          {"spent_ms", leg.spent.count()},
          {"log_offset", leg.log_offset},
          {"compiles_done", leg.compiles_done}};
}

Leg decode_leg(const Json& object) {
  return {.number = member_or(object, "number", 1),
          .helper = member_or(object, "helper", false),
          .spent = Duration(integer_member(object, "spent_ms")),
          .log_offset = integer_member(object, "log_offset"),
          .compiles_done = integer_member(object, "compiles_done")};
}

}  // namespace

Json encode(const Join& join) {
  return {{"protocol", join.protocol}, {"instance", join.instance}, {"session", join.session},
          {"run", join.run},           {"share", join.share},       {"runner_age_ms", join.runner_age.count()},
          {"host", join.host},         {"platform", join.platform}, {"runner", resources_to_json(join.runner)}};
}

Join decode_join(const Json& object) {
  return {member_or(object, "protocol", 0),
          text_member(object, "instance"),
          text_member(object, "session"),
          integer_member(object, "run"),
          integer_member(object, "share"),
          Duration(integer_member(object, "runner_age_ms")),
          text_member(object, "host"),
          text_member(object, "platform"),
          resources_from_json(member_or(object, "runner", Json::object()))};
}

Json encode(const Welcome& welcome) {
  return {{"protocol", welcome.protocol},
          {"session", welcome.session},
          {"token", welcome.token},
          {"time_left_ms", welcome.time_left ? Json(welcome.time_left->count()) : Json()},
          {"grace_ms", welcome.grace.count()},
          {"heartbeat_ms", welcome.heartbeat.count()},
          {"source", source_to_json(welcome.source)},
          {"pool_secrets", welcome.pool_secrets},
          {"cpus", welcome.cpus},
          {"memory_bytes", welcome.memory}};
}

Welcome decode_welcome(const Json& object) {
  Welcome welcome{member_or(object, "protocol", 0),
                  integer_member(object, "session"),
                  text_member(object, "token"),
                  std::nullopt,
                  Duration(integer_member(object, "grace_ms")),
                  Duration(integer_member(object, "heartbeat_ms")),
                  source_from_json(object.at("source")),
                  member_or<std::vector<std::string>>(object, "pool_secrets", {}),
                  member_or(object, "cpus", 0),
                  integer_member(object, "memory_bytes")};
  if (has_member(object, "time_left_ms")) welcome.time_left = Duration(integer_member(object, "time_left_ms"));
  return welcome;
}

Json encode(const Assignment& assignment) {
  Json object = Json::object();
  object["job"] = assignment.job;
  object["attempt"] = assignment.attempt;
  object["run"] = assignment.run;
  object["name"] = assignment.name;
  object["matrix"] = values_to_json(assignment.matrix);
  object["params"] = values_to_json(assignment.params);
  object["work"] = work_to_json(assignment.work);
  object["resources"] = resources_to_json(assignment.resources);
  object["usual_ms"] = assignment.usual.count();
  object["has_inputs"] = assignment.has_inputs;
  object["memory_kills"] = assignment.memory_kills;
  if (assignment.leg.number > 1 || assignment.leg.helper) object["leg"] = encode_leg(assignment.leg);
  if (!assignment.passed_fingerprint.empty()) object["passed_fingerprint"] = assignment.passed_fingerprint;
  if (!assignment.base_sizes.is_null()) object["base_sizes"] = assignment.base_sizes;
  return object;
}

Assignment decode_assignment(const Json& object) {
  return {integer_member(object, "job"),
          member_or(object, "attempt", 0),
          integer_member(object, "run"),
          text_member(object, "name"),
          values_from_json(object.at("matrix")),
          values_from_json(object.at("params")),
          work_from_json(object.at("work")),
          resources_from_json(object.at("resources")),
          Duration(integer_member(object, "usual_ms")),
          member_or(object, "has_inputs", false),
          member_or(object, "memory_kills", 0),
          decode_leg(member_or(object, "leg", Json::object())),
          text_member(object, "passed_fingerprint"),
          member_or(object, "base_sizes", Json())};
}

Json encode(const Sample& sample) {
  return {{"seconds", sample.seconds},
          {"cpu_seconds", sample.cpu_seconds},
          {"memory_bytes", sample.memory_bytes},
          {"disk_free_bytes", sample.disk_free_bytes}};
}

Sample decode_sample(const Json& object) {
  return {member_or(object, "seconds", 0.0), member_or(object, "cpu_seconds", 0.0),
          integer_member(object, "memory_bytes"), integer_member(object, "disk_free_bytes")};
}

Json encode(const Report& report) {
  Json object = Json::object();
  object["job"] = report.job;
  object["attempt"] = report.attempt;
  object["state"] = to_string(report.state);
  object["exit_code"] = or_null(report.exit_code);
  object["cause"] = report.cause ? Json(to_string(*report.cause)) : Json();
  object["retry"] = report.retry;
  object["evidence"] = report.evidence;
  object["advice"] = report.advice;
  object["rescued"] = report.rescued;
  object["seconds"] = report.seconds;
  object["cpu_seconds"] = report.cpu_seconds;
  object["peak_memory_bytes"] = report.peak_memory_bytes;
  object["setup_seconds"] = report.setup_seconds;
  object["details"] = report.details;
  if (report.goes_on) object["goes_on"] = true;
  return object;
}

Report decode_report(const Json& object) {
  Report report;
  report.job = integer_member(object, "job");
  report.attempt = member_or(object, "attempt", 0);
  report.state = parse_state(text_member(object, "state"));
  if (report.state != State::passed && report.state != State::failed && report.state != State::cancelled) {
    throw InputError("a report's state is passed, failed or cancelled, not " + to_string(report.state));
  }
  if (has_member(object, "exit_code")) report.exit_code = member_or(object, "exit_code", 0);
  if (has_member(object, "cause")) report.cause = parse_cause(text_member(object, "cause"));
  report.retry = member_or(object, "retry", false);
  report.evidence = text_member(object, "evidence");
  report.advice = text_member(object, "advice");
  report.rescued = member_or(object, "rescued", false);
  report.goes_on = member_or(object, "goes_on", false);
  report.seconds = member_or(object, "seconds", 0.0);
  report.cpu_seconds = member_or(object, "cpu_seconds", 0.0);
  report.peak_memory_bytes = integer_member(object, "peak_memory_bytes");
  report.setup_seconds = member_or(object, "setup_seconds", 0.0);
  if (has_member(object, "details") && object["details"].is_object()) report.details = object["details"];
  return report;
}

}  // namespace weft::protocol
