#include "daemon/engine/job_feed.hpp"

#include "common/units.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kKept = 50'000;

}  // namespace

// Starting from the time keeps versions of different starts apart, and below JavaScript's 2^53.
JobFeed::JobFeed() : version_(wall_clock().time_since_epoch().count() * 1000) {}

void JobFeed::set_storing(std::vector<Entry> jobs) {
  const std::lock_guard lock(mutex_);
  storing_ = std::move(jobs);
}

void JobFeed::touch(int64_t run, int64_t job) {
  const std::lock_guard lock(mutex_);
  ++version_;
  recent_.push_back({run, job});
  if (recent_.size() > kKept) recent_.pop_front();
}

int64_t JobFeed::version() {
  const std::lock_guard lock(mutex_);
  return version_;
}

std::optional<std::set<int64_t>> JobFeed::touched_since(int64_t run, int64_t version) const {
  if (version > version_ || version_ - version > static_cast<int64_t>(recent_.size())) return std::nullopt;
  std::set<int64_t> jobs;
  for (auto entry = recent_.end() - (version_ - version); entry != recent_.end(); ++entry) {
    if (entry->run == run) jobs.insert(entry->job);
  }
  return jobs;
}

bool JobFeed::is_quiet_since(int64_t run, int64_t version) {
  const std::lock_guard lock(mutex_);
  const auto jobs = touched_since(run, version);
  return jobs && jobs->empty();
}

std::optional<std::vector<int64_t>> JobFeed::changed_since(int64_t run, int64_t version) {
  const std::lock_guard lock(mutex_);
  auto jobs = touched_since(run, version);
  if (!jobs) return std::nullopt;
  for (const Entry& entry : storing_) {
    if (entry.run == run) jobs->insert(entry.job);
  }
  if (jobs->size() > kKept) return std::nullopt;
  return std::vector(jobs->begin(), jobs->end());
}

bool JobFeed::set_progress(int64_t job, const Json& progress) {
  const std::lock_guard lock(mutex_);
  if (progress.is_null()) return progress_.erase(job) > 0;
  Json& kept = progress_[job];
  if (kept == progress) return false;
  kept = progress;
  return true;
}

Json JobFeed::progress(int64_t job) {
  const std::lock_guard lock(mutex_);
  const auto found = progress_.find(job);
  return found == progress_.end() ? Json() : found->second;
}

}  // namespace weft::daemon
