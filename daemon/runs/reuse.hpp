#pragma once

#include <condition_variable>
#include <mutex>

#include "daemon/artifacts/artifact_files.hpp"
#include "daemon/cache/scope.hpp"
#include "daemon/config/config.hpp"
#include "daemon/engine/engine.hpp"

namespace weft::daemon {

/// Tells the scheduler, for each ready job with `reuse`, whether an earlier result stands for it. It has a thread of
/// its own, since it reads that result's files through.
class Reuser {
 public:
  /// Before the engine starts.
  Reuser(const Config& config, Store& store, Engine& engine, ArtifactFiles& files);

  void run(const std::stop_token& stop);

 private:
  struct Question {
    RunId run = 0;
    uint32_t index = 0;
    AttemptKey attempt;
    std::string spec;
    Values params;
    matrix::PlannedJob job;
    std::vector<Need> needs;
  };

  std::optional<Question> next_question();
  std::optional<Reused> answer(const Question& question);

  const Config& config_;
  Store& store_;
  Engine& engine_;
  ArtifactFiles& files_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool has_news_ = true;
};

/// Fills in Plan::reuse, for a run by `user`.
void forecast_reuse(Database& database, const Config& config, const CacheUser& user, matrix::Plan& plan);

}  // namespace weft::daemon
