#include <algorithm>
#include <cmath>

#include "matrix/plan.hpp"
#include "matrix/planning/forecast.hpp"
#include "matrix/planning/pools.hpp"
#include "matrix/planning/provider_matrix.hpp"

namespace weft::matrix {
namespace {

/// Whole where it is, so that 7200 does not print as 7200.0.
Json seconds_json(Duration duration) {
  return duration.count() % 1000 == 0 ? Json(duration.count() / 1000) : Json(to_seconds(duration));
}

double rounded(double value) { return std::round(value * 1e4) / 1e4; }

/// An object whose members are known to differ: Json's own ways to fill one copy or search for each.
class ObjectBuilder {
 public:
  explicit ObjectBuilder(size_t members) { object_.get_ref<Json::object_t&>().reserve(members); }
  void add(std::string_view key, Json value) { object_.get_ref<Json::object_t&>().emplace_back(key, std::move(value)); }
  Json take() { return std::move(object_); }

 private:
  Json object_ = Json::object();
};

Json job_to_json(const Plan& plan, const PlannedJob& job) {
  ObjectBuilder values(job.matrix.size());
  for (const auto& [name, value] : job.matrix) values.add(name, value);
  ObjectBuilder object(7);
  object.add("name", job.name);
  object.add("task", job.task);
  object.add("matrix", values.take());
  object.add("pool", job.pool);
  object.add("estimate_seconds", job.estimate > Duration(0) ? seconds_json(job.estimate) : Json());
  object.add("estimate_source", job.estimate_source);
  object.add("needs", job.needs);
  if (job.work->resume > 1 || job.work->spread > 1) {
    object.add("legs", job.legs);
    object.add("helpers", job.helpers);
  }
  if (const auto found = plan.reuse.find(&job - plan.jobs.data()); found != plan.reuse.end()) {
    const auto& [from, reason] = found->second;
    object.add("reused_from", from == 0 ? Json() : Json(from));
    object.add("reuse", reason);
  }
  return object.take();
}

Json job_names(const Plan& plan, const std::vector<uint32_t>& jobs) {
  Json names = Json::array();
  for (const uint32_t job : jobs) names.push_back(plan.jobs[job].name);
  return names;
}

Json session_to_json(const Plan& plan, const PlannedSession& session, const PoolTable& pools) {
  const PoolConfig* pool = pools.find(session.pool);
  const auto usable = pool != nullptr ? usable_time(*pool) : std::nullopt;
  const std::string& share = plan.jobs[session.jobs.front()].share;
  ObjectBuilder object(7);
  object.add("pool", session.pool);
  object.add("share", share.empty() ? Json() : Json(share));
  object.add("jobs", job_names(plan, session.jobs));
  object.add("estimate_seconds", seconds_json(session.estimate));
  object.add("setup_seconds", seconds_json(session.setup));
  object.add("cap_seconds", usable ? seconds_json(*pool->cap) : Json());
  object.add("fits", !usable || session.estimate <= *usable * plan.jobs[session.jobs.front()].legs);
  return object.take();
}

Json plan_summary(const Plan& plan, const PlanContext& context) {
  const Forecast forecast = make_forecast(plan, context);
  return {{"name", plan.name},
          {"params", values_to_json(plan.params)},
          {"partial", plan.partial},
          {"allow_empty", plan.allow_empty},
          {"pools_known", context.pools.has_value()},
          {"expected_seconds", seconds_json(forecast.duration)},
          {"runner_minutes", rounded(forecast.runner_minutes)},
          {"price", rounded(forecast.price)},
          {"jobs_without_estimate", std::ranges::count(plan.jobs, Duration(0), &PlannedJob::estimate)},
          {"warnings", plan.warnings}};
}

std::string sessions_as_matrix(const Plan& plan, const std::string& format) {
  std::vector<ProviderRow> rows;
  for (const PlannedSession& session : plan.sessions) {
    rows.push_back({rows.size(), session.pool, {}});
    for (const uint32_t job : session.jobs) rows.back().jobs.push_back(&plan.jobs[job]);
  }
  if (rows.size() <= kRowsPerPart) return dump_json(provider_matrix(rows, format));
  std::string text = R"({"parts":[)";
  for (size_t start = 0; start < rows.size(); start += kRowsPerPart) {
    const auto part = std::span(rows).subspan(start, std::min(kRowsPerPart, rows.size() - start));
    text.append(start == 0 ? "" : ",").append(dump_json(provider_matrix(part, format)));
  }
  return text + "]}";
}

template <typename Item, typename ToJson>
void append_array(std::string& text, std::string_view key, const std::vector<Item>& items, const ToJson& to_json) {
  text.append(",\n\"").append(key).append("\":[");
  for (const Item& item : items) text.append(&item == items.data() ? "\n" : ",\n").append(dump_json(to_json(item)));
  text += ']';
}

}  // namespace

std::string plan_to_text(const Plan& plan, const PlanContext& context, const std::string& format) {
  if (format != "json") return sessions_as_matrix(plan, format);
  const PoolTable pools(context);
  std::string text = dump_json(plan_summary(plan, context));
  text.pop_back();
  append_array(text, "jobs", plan.jobs, [&](const auto& job) { return job_to_json(plan, job); });
  append_array(text, "need_sets", plan.need_sets, [&](const auto& jobs) { return job_names(plan, jobs); });
  append_array(text, "sessions", plan.sessions,
               [&](const auto& session) { return session_to_json(plan, session, pools); });
  text += '}';
  return text;
}

Json plan_to_json(const Plan& plan, const PlanContext& context, const std::string& format) {
  return Json::parse(plan_to_text(plan, context, format));
}

}  // namespace weft::matrix
