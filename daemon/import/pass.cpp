#include "daemon/import/pass.hpp"

#include "daemon/sessions/provider_log.hpp"
#include "daemon/store/runs.hpp"
#include "runners/pools/provider/http.hpp"

namespace weft::daemon {
namespace {

constexpr size_t kUsualPage = 100;
constexpr size_t kLongestList = 1000;

}  // namespace

ImportPass::ImportPass(const ImportPeers& peers, int64_t id)
    : peers_(peers), order_(require_import(*peers.store.read(), id)), reached_(order_.reached), page_size_(kUsualPage) {
  const Json access = peers.orders.access_for(order_);
  provider_ = order_.provider == "github" ? github_past_runs(order_, access) : azure_past_runs(order_, access);
}

void ImportPass::update(const std::function<void(Database&)>& change) {
  // What a power cut takes back is fetched again.
  peers_.store.write(change, Store::Sync::later);
}

bool ImportPass::was_replaced() const {
  return require_import(*peers_.store.read(), order_.id).began_at != order_.began_at;
}

bool ImportPass::step() {
  if (!logs_.empty()) {
    diagnose(logs_.front());
    logs_.pop_front();
  } else if (!listed_.empty()) {
    take(listed_.front());
    listed_.pop_front();
  } else {
    return list_more();
  }
  return true;
}

// The next list starts at the oldest run of this one, which it repeats: runs of the same second may lie on both sides.
bool ImportPass::list_more() {
  update([&](Database& database) { save_import_progress(database, order_.id, order_.began_at, reached_); });
  if (listed_all_ || reached_ < order_.floor) return false;
  auto runs = provider_->list(order_.floor, reached_, page_size_);
  listed_all_ = runs.size() < page_size_;
  const Time oldest = runs.empty() ? reached_ : std::ranges::min(runs, {}, &ListedRun::at).at;
  if (oldest < reached_) {
    reached_ = oldest;
    page_size_ = kUsualPage;
  } else if (page_size_ < kLongestList) {
    page_size_ = kLongestList;
  } else if (!listed_all_) {
    reached_ -= std::chrono::seconds(1);
  }
  listed_.assign(std::make_move_iterator(runs.begin()), std::make_move_iterator(runs.end()));
  return true;
}

void ImportPass::take(const ListedRun& listed) {
  if (!listed.wanted) return;
  if (!listed.ended) return update([&](Database& database) { lower_next_floor(database, order_.id, listed.at); });
  const std::string key = order_.key_prefix() + listed.id;
  const auto known = find_keyed_run(*peers_.store.read(), key);
  RunId id = known && known->digest == listed.revision ? known->id : 0;
  if (id == 0) {
    RecordedRun run;
    try {
      run = provider_->read(listed);
    } catch (const pools::HttpError& error) {
      // It was deleted after it was listed.
      if (error.status() == 404 || error.status() == 410) return;
      throw;
    }
    run.origin = order_.provider;
    run.unique_key = key;
    run.revision = listed.revision;
    update([&](Database& database) { id = save_imported_run(database, order_.id, run); });
  }
  if (order_.options.logs) std::ranges::move(unread_logs(*peers_.store.read(), id), std::back_inserter(logs_));
}

void ImportPass::diagnose(const UnreadLog& log) {
  protocol::Report report{.cause = Cause::unknown};
  const bool fetched = store_provider_log(
      peers_.logs, log.key, report, [&](const pools::ByteSink& sink) { provider_->read_log(log.provider_log, sink); });
  if (!fetched) report.advice = "The provider no longer has the log.";
  update([&](Database& database) { save_imported_log(database, order_.id, log.key, report, fetched); });
}

std::optional<Duration> ImportPass::courtesy_pause() {
  const Json limit = member_or(provider_->status(), "rate_limit", Json::object());
  const auto resets_at = time_of(limit, "resets_at");
  if (!resets_at || *resets_at <= wall_clock()) return std::nullopt;
  if (member_or<int64_t>(limit, "remaining", 0) * 10 >= member_or<int64_t>(limit, "limit", 0)) return std::nullopt;
  return std::min<Duration>(*resets_at - wall_clock(), std::chrono::hours(1));
}

}  // namespace weft::daemon
