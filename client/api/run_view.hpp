#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "client/api/api.hpp"
#include "common/json.hpp"
#include "common/states.hpp"

namespace weft::client {

/// A copy of a run with all its jobs, kept up to date by asking only for what changed.
class RunView {
 public:
  RunView(Api& api, int64_t id) : api_(api), id_(id) {}

  /// Waits up to `wait` for a change and returns the positions of the jobs that may differ. The first call reads
  /// everything. A call that throws has changed nothing.
  std::vector<size_t> refresh(std::chrono::seconds wait);

  bool is_loaded() const { return !run_.is_null(); }
  bool has_ended() const;
  /// As Api::run gives it.
  const Json& run() const { return run_; }
  const Json& jobs() const { return run_.at("jobs"); }
  const std::vector<State>& states() const { return states_; }

 private:
  std::vector<size_t> replace(Json whole);

  Api& api_;
  int64_t id_;
  Json run_;
  std::vector<State> states_;
  std::unordered_map<int64_t, size_t> positions_;
};

/// Ids repeat after a restore, and another run's pass must not end a wait. Throws unless the two are of one run.
void require_same_run(const Json& before, const Json& now);

}  // namespace weft::client
