#include "daemon/operation/metrics.hpp"

#include <fmt/format.h>

namespace weft::daemon {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  std::string label = std::string(name) + "=\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || letter == '\n') label += '\\';
    label += letter == '\n' ? 'n' : letter;
  }
  return label + '"';
}

std::string metric_family(std::string_view name, std::string_view help, const std::map<std::string, double>& series) {
  std::string text =
      fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
  for (const auto& [labels, value] : series) {
    text += labels.empty() ? fmt::format("{} {}\n", name, value) : fmt::format("{}{{{}}} {}\n", name, labels, value);
  }
  return text;
}

std::string cache_metrics(const CompileStore::Figures& cache) {
  const auto amount = [](int64_t count) { return static_cast<double>(count); };
  const auto outcome = [](std::string_view name) { return metric_label("outcome", name); };
  return metric_family("weft_cache_bytes", "Size of the compile store.", {{"", amount(cache.total.bytes)}}) +
         metric_family("weft_cache_limit_bytes", "Its `cache.size`.", {{"", amount(cache.limit)}}) +
         metric_family("weft_cache_entries", "Entries in it.", {{"", amount(cache.total.entries)}}) +
         metric_family("weft_cache_lookups_total", "Lookups in it.",
                       {{outcome("found"), amount(cache.found)},
                        {outcome("missing"), amount(cache.missing)},
                        {outcome("wait"), amount(cache.waits)}}) +
         metric_family("weft_cache_writes_total", "Entries that agents sent.",
                       {{outcome("stored"), amount(cache.stored)}, {outcome("dropped"), amount(cache.dropped)}}) +
         metric_family("weft_cache_removals_total", "Entries that it removed by itself.",
                       {{outcome("evicted"), amount(cache.removed.evicted)},
                        {outcome("damaged"), amount(cache.removed.damaged)}});
}

}  // namespace

Metrics::Metrics(const Config& config, fs::path data, Engine& engine, const CompileStore& cache)
    : config_(config), data_(std::move(data)), roster_(engine.roster()), cache_(cache) {
  engine.listen([this](const Scheduler& scheduler, const Effects& effects) { count(scheduler, effects); });
}

void Metrics::count(const Scheduler& scheduler, const Effects& effects) {
  const std::lock_guard lock(mutex_);
  for (const RunId id : effects.moved_runs) {
    const State state = scheduler.find_run(id)->state;
    if (has_ended(state)) ++runs_[metric_label("state", to_string(state))];
  }
  for (const auto& attempt : effects.attempts) {
    const std::string pool = metric_label("pool", attempt.pool);
    if (!attempt.report) {
      queue_seconds_[pool] += std::max(0.0, to_seconds(attempt.at - attempt.queued_at));
      continue;
    }
    const protocol::Report& report = *attempt.report;
    ++attempts_[fmt::format("{},{},{}", pool, metric_label("state", to_string(report.state)),
                            metric_label("cause", report.cause ? to_string(*report.cause) : ""))];
    attempt_seconds_[pool] += std::max(0.0, report.seconds + report.setup_seconds);
    rescues_[pool] += report.rescued ? 1 : 0;
  }
}

std::string Metrics::text() {
  std::string text =
      metric_family("weft_build_info", "The daemon's version.", {{metric_label("version", WEFT_VERSION), 1}});
  std::error_code unknown;
  if (const auto space = fs::space(data_, unknown); !unknown) {
    text += metric_family("weft_data_free_bytes", "Space left for the data folder.",
                          {{"", static_cast<double>(space.available)}});
  }
  Series open;
  Series limits;
  Series waiting;
  for (const auto& pool : config_.pools) {
    const std::string label = metric_label("pool", pool.name);
    const Scheduler::Load load = roster_.load(pool.name);
    open[label] = load.open;
    waiting[label] = static_cast<double>(load.waiting_jobs);
    limits[label] = pool.sessions;
  }
  text += metric_family("weft_sessions_open", "Sessions that are open now.", open);
  text += metric_family("weft_sessions_limit", "Sessions that may be open at once.", limits);
  text += metric_family("weft_jobs_waiting", "Jobs that are ready and wait for a session.", waiting);
  text += metric_family("weft_requests_waiting", "Requests that wait for a change.",
                        {{"", static_cast<double>(waiting_requests)}});
  text += cache_metrics(cache_.figures());
  const std::lock_guard lock(mutex_);
  text += metric_family("weft_runs_total", "Runs that ended.", runs_);
  text += metric_family("weft_attempts_total", "Attempts that ended.", attempts_);
  text += metric_family("weft_attempt_seconds_total", "Time that ended attempts took, with setup.", attempt_seconds_);
  text += metric_family("weft_queue_seconds_total", "Time that attempts waited once they were ready.", queue_seconds_);
  text += metric_family("weft_rescues_total", "Attempts that were rescued from a blocked pipe.", rescues_);
  return text;
}

}  // namespace weft::daemon
