#include "client/agent/job_compiles.hpp"

#include <algorithm>

#include "client/agent/daemon_store.hpp"
#include "client/agent/platform.hpp"
#include "client/agent/session.hpp"
#include "client/agent/workspace.hpp"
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

// A source that lies elsewhere is linked to from the place that a checkout would have.
void clear_place_of_checkout(const cache::Desk::Settings& desk) {
  std::error_code in_use;
  const fs::path checkout = desk.session_folder / "source";
  if (desk.source_folder != checkout && !fs::is_symlink(checkout)) fs::remove(checkout, in_use);
}

}  // namespace

JobCompiles::Settings compile_settings(const Session& session, const protocol::Assignment& job, const Resources& has) {
  // Each attempt that was killed for memory halves the commands that run at once.
  const int halvings = job.work.cache == CacheUse::off ? 0 : std::clamp(job.memory_kills, 0, 16);
  cache::Desk::Settings desk{
      .job_name = job.name,
      .cores = std::max(1, has.cpus >> halvings),
      .memory = has.memory,
      .renew_claims_every = std::max(session.terms.heartbeat, Duration(100)),
      .patience = std::min(kIdleCompilePatience, job.work.stall.value_or(Duration::max()) / 2),
      .runners = job.work.spread,
      .deadline = session.cap ? std::optional(*session.cap - session.terms.grace) : std::nullopt,
      .has_next_leg = job.leg.number < job.work.resume,
      .idle_limit = job.leg.helper ? std::optional(kIdleHelperBeats * session.terms.heartbeat) : std::nullopt};
  return {store_opener(session, job), std::move(desk), session.cap};
}

JobCompiles::JobCompiles(Settings settings, Values& variables) : cap_(settings.cap) {
  cache::Desk::Settings& desk = settings.desk;
  if (settings.open_store) {
    try {
      desk.folder = folder_ = unused_path(desk.session_folder, "compiles");
      fs::create_directory(folder_);
      clear_place_of_checkout(desk);
      store_ = settings.open_store();
      desk.weft = own_program();
      desk.variables = variables;
      desk_.emplace(*store_, desk);
      variables.insert(variables.end(), desk_->variables().begin(), desk_->variables().end());
    } catch (const std::exception& error) {
      desk.warn("it built without the compile store: " + display_text(error.what()));
    }
  }
  if (find_value(variables, "WEFT_PARALLEL") == nullptr)
    variables.emplace_back("WEFT_PARALLEL", std::to_string(desk.cores));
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
