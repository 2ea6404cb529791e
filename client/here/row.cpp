#include "client/here/row.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "client/results/history.hpp"
#include "client/results/view.hpp"
#include "runners/cache/folder_store.hpp"

namespace weft::client::here {
namespace {

// The daemon's defaults.
constexpr Duration kFirstRetryPause = std::chrono::seconds(2);
constexpr Duration kLongestRetryPause = std::chrono::minutes(10);
constexpr int kLeastRetryBudget = 10;

}  // namespace

Row::Row(const matrix::Plan& plan, std::vector<uint32_t> jobs, results::Origin origin, Folders folders)
    : plan_(plan),
      jobs_(std::move(jobs)),
      origin_(std::move(origin)),
      folders_(std::move(folders)),
      last_passes_(results::read_last_passes(folders_.history, plan.name)),
      reader_(folders_.results),
      ledger_(reader_, plan, origin_),
      waiting_(jobs_.begin(), jobs_.end()),
      retries_left_(std::max(kLeastRetryBudget, static_cast<int>(jobs_.size() / 4))) {
  for (const uint32_t job : jobs_) {
    if (entry(job).problem != "unfinished") continue;
    goes_on_ = true;
    store_run_ = entry(job).attempts.back().record.store_run;
  }
}

Row::Next Row::next() {
  if (pause_.count() > 0) return {.pause = std::exchange(pause_, Duration(0))};
  for (; !waiting_.empty() && !unfinished_; waiting_.pop_front()) {
    const uint32_t job = waiting_.front();
    const results::Ledger::Needs needs = ledger_.needs_of(job);
    const bool was_done_before = ledger_.judge(job).problem.empty() && goes_on_ && retried_ == 0;
    if (needs.obstacle.empty() && !was_done_before) return {begin(job, needs.digest)};
  }
  return {};
}

protocol::Assignment Row::begin(uint32_t index, const std::string& inputs) {
  const matrix::PlannedJob& job = plan_.jobs[index];
  const std::vector<results::Attempt>& earlier = entry(index).attempts;
  const bool is_further_leg = !earlier.empty() && earlier.back().goes_on();
  const auto ran_out_of_memory = [](const auto& one) { return one.record.report.cause == Cause::out_of_memory; };
  attempt_ = retried_ > 0 ? attempt_ + 1 : static_cast<int>(earlier.size()) + (is_further_leg ? 0 : 1);
  protocol::Assignment assignment{.job = index + 1,
                                  .attempt = attempt_,
                                  .run = origin_.number,
                                  .name = job.name,
                                  .matrix = job.matrix,
                                  .params = plan_.params,
                                  .work = *job.work,
                                  .resources = job.rules->resources,
                                  .usual = job.usual,
                                  .has_inputs = !job.needs.empty(),
                                  .memory_kills = static_cast<int>(std::ranges::count_if(earlier, ran_out_of_memory)),
                                  .passed_fingerprint = results::fingerprint_in(last_passes_, job.name)};
  assignment.work.spread = 1;
  if (is_further_leg) {
    assignment.leg = {.number = earlier.back().legs + 1,
                      .spent = from_seconds(earlier.back().record.report.seconds),
                      .compiles_done = earlier.back().compiles_done};
  }
  writer_.emplace(folders_.results, results::Record{.stamp = results::Stamp::after(reader_.newest_stamp(job.name)),
                                                    .origin = origin_,
                                                    .name = job.name,
                                                    .task = job.task,
                                                    .matrix = job.matrix,
                                                    .pool = job.pool,
                                                    .work = results::work_digest(*job.work),
                                                    .inputs = inputs,
                                                    .store_run = store_run_});
  ++begun_;
  return assignment;
}

void Row::finish(const protocol::Report& report) {
  if (!writer_) return;
  const uint32_t index = waiting_.front();
  const matrix::PlannedJob& job = plan_.jobs[index];
  // One that did not have the whole time gets it in the next call.
  const bool started_late = report.cause == Cause::session_cap && begun_ > 1 && folders_.deadline &&
                            std::chrono::steady_clock::now() + std::chrono::seconds(1) >= *folders_.deadline;
  unfinished_ = report.goes_on || started_late;
  writer_->finish(report, results::is_allowed_to_fail(job, report), unfinished_);
  reader_.add(job.name, writer_->record().stamp, writer_->place());
  writer_.reset();
  ledger_.forget(index);
  if (tries_again(job, report)) return;
  waiting_.pop_front();
  retried_ = 0;
}

bool Row::tries_again(const matrix::PlannedJob& job, const protocol::Report& report) {
  const bool needs_another_runner =
      report.cause == Cause::runner_lost || report.cause == Cause::out_of_memory || report.cause == Cause::session_cap;
  if (report.state != State::failed || !report.retry || needs_another_runner) return false;
  if (retried_ >= job.rules->retries || retries_left_ == 0) return false;
  pause_ = kFirstRetryPause;
  for (int retry = 0; retry < retried_; ++retry) pause_ = std::min(4 * pause_, kLongestRetryPause);
  ++retried_;
  --retries_left_;
  return true;
}

std::vector<uint32_t> Row::needs() const {
  std::set<uint32_t> needs;
  for (const uint32_t set : plan_.jobs[waiting_.front()].needs)
    needs.insert(plan_.need_sets[set].begin(), plan_.need_sets[set].end());
  return {needs.begin(), needs.end()};
}

std::unique_ptr<cache::Store> Row::open_store() const {
  const bool cold = plan_.jobs[waiting_.front()].work->cache == CacheUse::cold;
  return std::make_unique<cache::FolderStore>(
      cache::FolderStore::Settings{folders_.cache, folders_.cache_size, store_run_, cold});
}

Json Row::view() {
  std::vector<const results::Entry*> entries;
  entries.reserve(jobs_.size());
  for (const uint32_t job : jobs_) entries.push_back(&entry(job));
  return results::run_view(origin_, entries, plan_.allow_empty);
}

}  // namespace weft::client::here
