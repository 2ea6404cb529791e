#include "client/agent/job_compiles.hpp"

#include <algorithm>

#include "client/agent/daemon_store.hpp"
#include "client/agent/platform.hpp"
#include "client/agent/variables.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

constexpr Duration kLongestUploadWait = std::chrono::minutes(2);
constexpr Duration kIdleCompilePatience = std::chrono::minutes(1);
constexpr int kIdleHelperBeats = 12;  // a minute, with the usual lease

OpenStore store_opener(const Session& session, const protocol::Assignment& job) {
  if (job.work.cache == CacheUse::off) return nullptr;
  if (session.options.open_store) return session.options.open_store;
  return [&] { return std::make_unique<DaemonStore>(session, attempt_target(job.job, job.attempt)); };
}

cache::Desk::Settings desk_settings(const Session& session, const protocol::Assignment& job,
                                    std::vector<std::string> secrets, const JobCompiles::Warn& warn,
                                    const std::stop_source& nothing_left) {
  // Each attempt that was killed for memory halves the commands that run at once.
  const int halvings = job.work.cache == CacheUse::off ? 0 : std::clamp(job.memory_kills, 0, 16);
  return {.job_name = job.name,
          .secrets = std::move(secrets),
          .cores = std::max(1, job_cpus(session, job) >> halvings),
          .memory = session.terms.memory > 0 ? session.terms.memory : session.runner.memory,
          .renew_claims_every = std::max(session.terms.heartbeat, Duration(100)),
          .patience = std::min(kIdleCompilePatience, job.work.stall.value_or(Duration::max()) / 2),
          .runners = job.work.spread,
          .deadline = session.cap ? std::optional(*session.cap - session.terms.grace) : std::nullopt,
          .has_next_leg = job.leg.number < job.work.resume,
          .idle_limit = job.leg.helper ? std::optional(kIdleHelperBeats * session.terms.heartbeat) : std::nullopt,
          .on_nothing_left = [source = nothing_left]() mutable { source.request_stop(); },
          .warn = warn};
}

}  // namespace

JobCompiles::JobCompiles(const Session& session, Workspace& workspace, const protocol::Assignment& job,
                         Values& variables, std::vector<std::string> secrets, const Warn& warn,
                         const std::stop_source& nothing_left)
    : JobCompiles(store_opener(session, job), workspace,
                  desk_settings(session, job, std::move(secrets), warn, nothing_left), variables) {
  cap_ = session.cap;
}

JobCompiles::JobCompiles(const OpenStore& open_store, Workspace& workspace, cache::Desk::Settings settings,
                         Values& variables) {
  if (open_store) {
    try {
      folder_ = workspace.folder(workspace.unused_path("compiles").filename().string());
      // A source that lies elsewhere is linked to from the place that a checkout would have.
      std::error_code in_use;
      const fs::path checkout = workspace.root() / "source";
      if (*workspace.source != checkout && !fs::is_symlink(checkout)) fs::remove(checkout, in_use);
      store_ = open_store();
      settings.weft = own_program();
      settings.session_folder = workspace.root();
      settings.source_folder = *workspace.source;
      settings.folder = folder_;
      settings.variables = variables;
      desk_.emplace(*store_, settings);
      variables.insert(variables.end(), desk_->variables().begin(), desk_->variables().end());
    } catch (const std::exception& error) {
      settings.warn("it built without the compile store: " + display_text(error.what()));
    }
  }
  if (find_value(variables, "WEFT_PARALLEL") == nullptr)
    variables.emplace_back("WEFT_PARALLEL", std::to_string(settings.cores));
  beacon_.emplace(variables);
}

JobCompiles::~JobCompiles() {
  desk_.reset();
  if (!folder_.empty()) remove_tree(folder_);
}

void JobCompiles::finish(protocol::Report& report, const std::stop_token& stop) {
  if (!desk_) return;
  // Before the cap, time must be left for the artifacts and the report.
  const Duration left = cap_ ? std::chrono::duration_cast<Duration>(*cap_ - Clock::now()) : Duration::max();
  const Duration longest = std::min(kLongestUploadWait, left / 3);
  report.details["compiles"] = compile_counts_to_json(desk_->finish(stop, longest));
}

}  // namespace weft::client::agent
