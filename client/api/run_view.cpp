#include "client/api/run_view.hpp"

#include <fmt/format.h>

#include <numeric>

namespace weft::client {

void require_same_run(const Json& before, const Json& now) {
  if (before.at("created_at") == now.at("created_at")) return;
  throw std::runtime_error(
      fmt::format("run {} is no longer the run that was waited for: the daemon's data was restored",
                  before.at("id").get<int64_t>()));
}

bool RunView::has_ended() const {
  return is_loaded() && weft::has_ended(parse_state(run_.at("state").get<std::string>()));
}

std::vector<size_t> RunView::refresh(std::chrono::seconds wait) {
  if (!is_loaded()) return replace(api_.run(std::to_string(id_)));
  const Json& version = run_.at("version");
  Json news =
      api_.get(fmt::format("/runs/{}?since={}&wait={}&limit=10000", id_,
                           version.is_string() ? version.get<std::string>() : dump_json(version), wait.count()));
  require_same_run(run_, news);
  if (!news["next"].is_null()) return replace(api_.run(std::to_string(id_)));
  const bool delta = member_or(news, "delta", false);
  news.erase("next");
  news.erase("delta");
  if (!delta) return replace(std::move(news));

  std::vector<size_t> changed;
  Json& jobs = run_["jobs"];
  for (Json& job : news["jobs"]) {
    const size_t position = positions_.at(job.at("id").get<int64_t>());
    states_[position] = parse_state(job.at("state").get<std::string>());
    jobs[position] = std::move(job);
    changed.push_back(position);
  }
  news["jobs"] = std::move(jobs);
  run_ = std::move(news);
  return changed;
}

std::vector<size_t> RunView::replace(Json whole) {
  run_ = std::move(whole);
  states_.clear();
  positions_.clear();
  for (const Json& job : jobs()) {
    positions_.emplace(job.at("id").get<int64_t>(), states_.size());
    states_.push_back(parse_state(job.at("state").get<std::string>()));
  }
  std::vector<size_t> all(states_.size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace weft::client
