#include "daemon/api/router.hpp"
#include "daemon/api/views/members.hpp"
#include "daemon/api/views/runs.hpp"
#include "daemon/services.hpp"
#include "daemon/store/observations.hpp"

namespace weft::daemon {
namespace {

Json sized_attempt_view(const Config& config, const AttemptRecord& attempt) {
  Resources size = attempt.runner ? attempt.runner->resources : Resources();
  if (const PoolConfig* pool = config.find_pool(attempt.pool)) size = runner_size(*pool, size);
  Json view = attempt_view(attempt);
  view["runner_size"] = {{"cpus", unless_zero(size.cpus)}, {"memory_bytes", unless_zero(size.memory)}};
  return view;
}

Response job_response(Services& services, Call& call, JobId id) {
  const auto database = services.store.read();
  const JobRecord job = require_job(*database, id);
  if (!has_ended(job.state) && call.wait_for(job_topic(id), call.wait_limit())) return {};
  Json view = job_view(job, services.engine.feed().progress(id));
  view["needs"] = needs_of_job(*database, id);
  view["attempts"] =
      list_of(list_attempts(*database, id), std::bind_front(sized_attempt_view, std::cref(services.config)));
  return json_response(view);
}

Response get_job(Services& services, Call& call) { return job_response(services, call, call.id()); }

Response get_named_job(Services& services, Call& call) {
  const JobId id = require_job_named(*services.store.read(), call.id(), call.part("name"));
  return job_response(services, call, id);
}

Response get_samples(Services& services, Call& call) {
  const auto database = services.store.read();
  const JobRecord job = require_job(*database, call.id());
  const auto attempt = static_cast<int>(call.query_integer("attempt", job.attempt, 1, INT32_MAX));
  const auto view = [](const protocol::Sample& sample) { return protocol::encode(sample); };
  return json_response({{"attempt", attempt}, {"samples", list_of(list_samples(*database, {job.id, attempt}), view)}});
}

}  // namespace

void add_jobs_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"GET", "/api/v1/jobs/{id}", Scope::read, with(get_job)});
  routes.push_back({"GET", "/api/v1/runs/{id}/jobs/{name}", Scope::read, with(get_named_job)});
  routes.push_back({"GET", "/api/v1/jobs/{id}/samples", Scope::read, with(get_samples)});
}

}  // namespace weft::daemon
