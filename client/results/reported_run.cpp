#include "client/results/reported_run.hpp"

#include <algorithm>
#include <functional>

#include "client/results/history.hpp"
#include "client/results/trials.hpp"
#include "matrix/planning/history.hpp"

namespace weft::client::results {

Json against_history(Json run, const fs::path& folder) {
  std::vector<Json> history = read_history(folder);
  // The gate may have added this very run.
  std::erase_if(history, [&](const Json& past) { return past.at("created_at") >= run.at("created_at"); });
  add_standing(run, history, folder);
  const auto is_of_base = [&](const Json& past) { return member_or(past, "branch", Json()) == run.at("base_branch"); };
  if (!run.at("base_branch").is_null() && std::ranges::any_of(history, is_of_base))
    std::erase_if(history, std::not_fn(is_of_base));

  const matrix::History times(past_jobs(history, run.at("name").get<std::string>()),
                              values_from_json(run.at("history_params")), run.at("jobs").size());
  for (Json& job : run.at("jobs")) {
    const matrix::PlannedJob like{.task = job.at("task").get<std::string>(),
                                  .matrix = values_from_json(job.at("matrix"))};
    const auto measured = times.find(like, job.at("pool").get<std::string>());
    if (measured && measured->usual > Duration(0)) job["usual_seconds"] = to_seconds(measured->usual);
  }
  return run;
}

void object_to(Json& run, const std::string& reason) {
  const auto earlier = member_or<std::string>(run, "reason", "");
  run["state"] = "failed";
  run["reason"] = earlier.empty() ? reason : earlier + "; " + reason;
}

void follow_gate(Json& run) {
  const Json gate = run.at("gate");
  if (gate.at("passed") == false && gate.at("jobs").empty() && run.at("reason").is_null())
    object_to(run, gate.at("detail").get<std::string>());
}

}  // namespace weft::client::results
