#include "client/plan_document.hpp"

#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/own_daemon.hpp"
#include "client/display/console.hpp"
#include "client/results/history.hpp"
#include "client/reuse/sightings.hpp"
#include "client/run_source.hpp"
#include "common/text.hpp"
#include "runners/settings/pool_reader.hpp"

namespace weft::client {
namespace {

/// The other keys of the file are the daemon's to check.
std::vector<PoolConfig> configured_pools(const fs::path& file) {
  const Yaml root = parse_yaml(read_file(file), file.string());
  for (const YamlEntry& entry : root.as_map("weftd.yml")) {
    if (root.find("pools") != nullptr || !suggest(entry.key, {"pools"}).ends_with('?')) continue;
    throw InputError(entry.place, fmt::format("unknown key {} in weftd.yml; did you mean 'pools'?", quote(entry.key)));
  }
  if (root.find("tasks") != nullptr) {
    throw InputError(root.place, "this is a spec, and --config takes the daemon's weftd.yml, which has `pools`");
  }
  std::vector<PoolConfig> pools =
      root.find("pools") != nullptr ? parse_pools(*root.find("pools")) : std::vector<PoolConfig>();
  return pools.empty() ? parse_pools(parse_yaml("local: {}", "the default pools")) : pools;
}

std::string ask_daemon_for_plan(Api& api, const Arguments& arguments, const LocalSubmission& local,
                                const std::string& format) {
  const Source source = reuse::may_reuse(local.submission) ? choose_source(api, arguments, local) : Source();
  Json body = matrix::submission_to_json(reuse::with_sightings(local.submission, local.folder, source));
  if (const std::string repository = history_repository(api, arguments, local); !repository.empty()) {
    body["source"] = {{"repository", repository}};
  }
  const std::string text = dump_json(body);
  http::Response response = api.send({.method = "POST",
                                      .target = "/plan" + query_string({{"format", format}}),
                                      .headers = {{"Content-Type", "application/json"}},
                                      .body = text,
                                      .timeout = std::chrono::minutes(2),
                                      .repeatable = true});
  return std::move(response.body);
}

}  // namespace

std::string plan_document(const Arguments& arguments, const LocalSubmission& local, const std::string& format) {
  std::optional<fs::path> config = arguments.value("config");
  const auto history = arguments.value("history");
  if (!config && !history && !arguments.has("no-daemon")) {
    if (auto api = Api::connect_if_running()) return ask_daemon_for_plan(*api, arguments, local, format);
    if (std::error_code ignored; fs::exists(weft_home() / "weftd.yml", ignored)) config = weft_home() / "weftd.yml";
  }
  matrix::PlanContext context;
  if (config) context.pools = configured_pools(*config);
  if (history) context.history = results::planner_history(*history);
  const matrix::Plan plan = matrix::make_plan(local.submission, context);
  if (!config)
    notice(fmt::format("with no daemon and no --config, every pool is taken as uncapped{}",
                       history ? "" : ", and there is no history"));
  // The provider's formats have no room for them.
  for (size_t at = 0; format != "json" && at < plan.warnings.size(); ++at)
    notice("warning: " + display_text(plan.warnings[at]));
  return matrix::plan_to_text(plan, context, format);
}

}  // namespace weft::client
