#pragma once

#include <vector>

#include "common/files.hpp"
#include "dashboards/reports/standing/trial.hpp"

/// Results and history as the reports on standing and tests take them, as daemon/store/trials.hpp does for the store.
namespace weft::client::results {

/// What history keeps of an attempt of `read_run`, and of the run, for these reports.
std::string packed_tests_of(const Json& attempt, size_t most_bytes);
std::string packages_digest(const Json& inventory);
std::string edits_of(const Json& run);

/// Of a job of `read_history`, oldest first.
reports::Trials trials_of_job(const Json& run, const Json& job);

/// Gives the failed jobs of a run of `read_run` their standing. `earlier` are runs of that history folder.
void add_standing(Json& run, const std::vector<Json>& earlier, const fs::path& history);

/// As GET /runs/ID/tests, for the first of these runs of `read_history`.
Json tests_in_history(const std::vector<Json>& runs, std::string_view part, size_t most);

/// As reports::compare_verdicts, for two runs of `read_history`.
Json verdicts_in_history(const Json& before, const Json& after);

}  // namespace weft::client::results
