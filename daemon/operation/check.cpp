#include "daemon/operation/check.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/config/config.hpp"
#include "daemon/logs/log_store.hpp"
#include "daemon/operation/data_folder.hpp"
#include "daemon/store/artifacts.hpp"
#include "daemon/store/builds.hpp"
#include "daemon/store/integrity.hpp"
#include "daemon/store/jobs.hpp"
#include "daemon/store/schedule.hpp"
#include "daemon/store/sessions.hpp"

namespace weft::daemon {
namespace {

using Depth = ArtifactFiles::Depth;
using Found = std::function<void(const std::string&)>;

class RunChecker {
 public:
  RunChecker(const fs::path& data, Database& database, Depth depth, CheckedCounts& counts, const Found& found)
      : database_(database),
        depth_(depth),
        counts_(counts),
        found_(found),
        logs_(data / "logs", Limits().log, [this](AttemptKey key) { return stamp_of_attempt(database_, key); }),
        artifacts_(data / "artifacts") {}

  void check_run(RunId run) {
    ++counts_.runs;
    try {
      require_run(database_, run);
      load_run(database_, run);
      list_sessions(database_, run, 0, INT64_MAX);
      for (const JobRecord& job : list_jobs(database_, run, 0, INT64_MAX)) {
        for (const AttemptRecord& attempt : list_attempts(database_, job.id)) {
          if (!attempt.expired) check_attempt(job, {job.id, attempt.number});
        }
      }
    } catch (const StoreError& error) {
      found_(fmt::format("run {}: {}", run, error.what()));
    }
  }

 private:
  void check_attempt(const JobRecord& job, AttemptKey key) {
    const std::string place = fmt::format("run {}, job {} ({}), attempt {}", job.run, job.id, job.name, key.attempt);
    ++counts_.logs;
    if (const std::string damage = log_damage(key); !damage.empty()) found_(fmt::format("{}: {}", place, damage));
    for (const Artifact& artifact : list_artifacts(database_, key)) {
      ++counts_.artifacts;
      const std::string damage = artifacts_.damage(key, artifact, depth_);
      if (!damage.empty()) found_(fmt::format("{}: the artifact {} {}", place, quote(artifact.path), damage));
    }
    if (depth_ == Depth::digest) load_costs(database_, key);
  }

  std::string log_damage(AttemptKey key) {
    const AttemptFiles files = files_of_attempt(database_, key);
    // A running attempt's log changes under us, and its agent sends again what is missing.
    if (!files.ended) return "";
    try {
      const LogExtent extent = logs_.extent(key);
      if (const int64_t missing = extent.missing_of(files.log_bytes); missing > 0) {
        return fmt::format("the log lacks {} of its {} bytes", missing, files.log_bytes.value_or(extent.size));
      }
      for (int64_t offset = 0; depth_ == Depth::digest && offset < extent.size;) {
        const LogPiece piece = logs_.read(key, offset);
        if (piece.bytes.empty()) return "the log changed while it was read";
        offset = piece.offset + std::ssize(piece.bytes);
      }
      return "";
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  Database& database_;
  Depth depth_;
  CheckedCounts& counts_;
  const Found& found_;
  LogStore logs_;
  ArtifactFiles artifacts_;
};

}  // namespace

CheckedCounts check_data(const fs::path& data, Depth depth, const Found& found) {
  require_data_folder(data);
  const FilesHold hold(data, FilesHold::For::reading);
  CheckedCounts counts;
  const Found count_and_tell = [&](const std::string& damage) {
    ++counts.damaged;
    found(damage);
  };
  const fs::path file = data / kDatabaseFile;
  for (const std::string& fault : page_faults(file)) count_and_tell(fmt::format("{}: {}", kDatabaseFile, fault));
  const fs::path scratch = fs::temp_directory_path() / ("weft-check-" + random_hex(8));
  try {
    const auto database = open_for_reading(file, scratch);
    RunChecker checker(data, *database, depth, counts, count_and_tell);
    for (const RunId run : all_runs(*database)) checker.check_run(run);
  } catch (const StoreError& error) {
    count_and_tell(
        fmt::format("{}: its runs cannot be read, so their files were not checked: {}", kDatabaseFile, error.what()));
  }
  fs::remove_all(scratch);
  return counts;
}

}  // namespace weft::daemon
