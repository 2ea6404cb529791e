#include "client/agent/job_compiles.hpp"

#include <algorithm>

#include "client/agent/platform.hpp"
#include "client/agent/variables.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

constexpr Duration kLongestUploadWait = std::chrono::minutes(2);
constexpr Duration kIdleCompilePatience = std::chrono::minutes(1);
constexpr int kIdleHelperBeats = 12;  // a minute, with the usual lease

}  // namespace

JobCompiles::JobCompiles(const Session& session, Workspace& workspace, const protocol::Assignment& job,
                         Values& variables, std::vector<std::string> secrets, const Warn& warn,
                         const std::stop_source& nothing_left)
    : session_(session) {
  const int cpus = job_cpus(session, job);
  if (job.work.cache != CacheUse::off) {
    try {
      folder_ = workspace.folder(workspace.unused_path("compiles").filename().string());
      // A source that lies elsewhere is linked to from the place that a checkout would have.
      std::error_code in_use;
      const fs::path checkout = workspace.root() / "source";
      if (*workspace.source != checkout && !fs::is_symlink(checkout)) fs::remove(checkout, in_use);
      store_.emplace(session, attempt_target(job.job, job.attempt));
      const int64_t memory = session.terms.memory > 0 ? session.terms.memory : session.runner.memory;
      // Each attempt that was killed for memory halves the commands that run at once.
      const int halvings = std::clamp(job.memory_kills, 0, 16);
      desk_.emplace(
          *store_,
          cache::Desk::Settings{
              .weft = own_program(),
              .session_folder = workspace.root(),
              .source_folder = *workspace.source,
              .folder = folder_,
              .job_name = job.name,
              .variables = variables,
              .secrets = std::move(secrets),
              .cores = std::max(1, cpus >> halvings),
              .memory = memory,
              .renew_claims_every = std::max(session.terms.heartbeat, Duration(100)),
              .patience = std::min(kIdleCompilePatience, job.work.stall.value_or(Duration::max()) / 2),
              .runners = job.work.spread,
              .deadline = session.cap ? std::optional(*session.cap - session.terms.grace) : std::nullopt,
              .has_next_leg = job.leg.number < job.work.resume,
              .idle_limit = job.leg.helper ? std::optional(kIdleHelperBeats * session.terms.heartbeat) : std::nullopt,
              .on_nothing_left = [source = nothing_left]() mutable { source.request_stop(); },
              .warn = warn});
      variables.insert(variables.end(), desk_->variables().begin(), desk_->variables().end());
    } catch (const std::exception& error) {
      warn("it built without the compile store: " + display_text(error.what()));
    }
  }
  if (find_value(variables, "WEFT_PARALLEL") == nullptr) variables.emplace_back("WEFT_PARALLEL", std::to_string(cpus));
  beacon_.emplace(variables);
}

JobCompiles::~JobCompiles() {
  desk_.reset();
  if (!folder_.empty()) remove_tree(folder_);
}

void JobCompiles::finish(protocol::Report& report, const std::stop_token& stop) {
  if (!desk_) return;
  // Before the cap, time must be left for the artifacts and the report.
  const Duration longest = std::min(kLongestUploadWait, session_.time_left().value_or(Duration::max()) / 3);
  report.details["compiles"] = compile_counts_to_json(desk_->finish(stop, longest));
}

}  // namespace weft::client::agent
