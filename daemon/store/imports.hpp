#pragma once

#include <vector>

#include "daemon/base/ids.hpp"
#include "daemon/store/recorded.hpp"

namespace weft::daemon {

/// As the user gave them. Never a token.
struct ImportOptions {
  std::string since = "90d";
  std::string workflow;  ///< a workflow's file or a pipeline's id; empty for all
  std::vector<std::string> axes;
  bool logs = false;
  bool follow = false;
  std::string api_url;
  std::string repository;  ///< Azure: the repository whose history it becomes
};

Json import_options_to_json(const ImportOptions& options);
ImportOptions import_options_from_json(const Json& object);

enum class ImportState { running, following, done, stopped, failed };

std::string to_string(ImportState state);
inline bool goes_on(ImportState state) { return state <= ImportState::following; }

struct ImportRecord {
  int64_t id = 0;
  std::string provider;  ///< github or azure
  std::string subject;   ///< OWNER/NAME or ORGANIZATION/PROJECT
  ImportOptions options;
  ImportState state = ImportState::running;
  std::string message;
  /// A pass walks back in time, from `began_at` through `reached` to `floor`.
  Time began_at{};
  Time reached{};
  Time floor{};
  int64_t runs = 0;
  int64_t jobs = 0;
  int64_t logs = 0;

  /// What the unique keys of its runs start with.
  std::string key_prefix() const;
};

/// Throws Refusal where there is none.
ImportRecord require_import(Database& database, int64_t id);
std::vector<ImportRecord> list_imports(Database& database);

/// Takes provider, subject, options and floor, and returns the id. The same order again goes on where it stopped.
int64_t save_import_order(Database& database, const ImportRecord& order, Time now);
/// One that has ended stays as it is.
void save_import_state(Database& database, int64_t id, ImportState state, const std::string& message);
/// Starts the next pass of an import that follows. It reaches `look_back` behind the last one, and not past `since`.
void begin_following_pass(Database& database, int64_t id, Time now, Time since, Duration look_back);
/// Unless a newer pass has begun.
void save_import_progress(Database& database, int64_t id, Time began_at, Time reached);
/// The next pass must look this far back, for a run that had not ended.
void lower_next_floor(Database& database, int64_t id, Time floor);

/// Records the run, and counts it for the import.
RunId save_imported_run(Database& database, int64_t id, const RecordedRun& run);

struct UnreadLog {
  AttemptKey key;
  std::string provider_log;
};

std::vector<UnreadLog> unread_logs(Database& database, RunId run);
/// Takes what was found in the log. `fetched` is false where the provider no longer had it.
void save_imported_log(Database& database, int64_t id, AttemptKey key, const protocol::Report& found, bool fetched);

struct ImportFindings {
  struct LostTime {
    Cause cause = Cause::unknown;
    int64_t attempts = 0;
    double seconds = 0;
  };
  struct SlowJob {
    std::string workflow;
    std::string name;
    int64_t attempts = 0;
    double mean_seconds = 0;
  };
  std::vector<LostTime> causes;
  std::vector<SlowJob> slowest;
};

ImportFindings findings_of_import(Database& database, const ImportRecord& import);

}  // namespace weft::daemon
