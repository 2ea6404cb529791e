#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/display/console.hpp"
#include "client/display/table.hpp"
#include "common/json.hpp"
#include "common/states.hpp"

/// Runs and jobs, as the daemon gives them, in words. Every result is displayable.
namespace weft::client {

/// A member as text; empty where it is absent or null.
std::string shown(const Json& object, std::string_view key);
std::string shown_seconds(const Json& object, std::string_view key);
std::string shown_size(const Json& object, std::string_view key);
/// "3m20s ago".
std::string shown_age(const Json& object, std::string_view key);

State state_of(const Json& item);
Cell state_cell(const Json& item);

/// What a running job's heartbeat warns of.
std::vector<std::string> job_warnings(const Json& job);
/// The most useful thing to say beside a job's state: its cause, why it waits, or how far it is.
std::string job_note(const Json& job);
/// How long it took or has been running.
std::string elapsed_text(const Json& item);

Table job_table();
void add_job_row(Table& table, const Json& job);

/// "3 passed, 1 failed".
std::string counts_text(const Json& run);
/// "Run 7 (name) failed in 3m: 3 passed, 1 failed", with the run's reason if it has one.
std::string run_summary(const Json& run);

/// For each failed job its cause, evidence, advice and the command for its log. Jobs that failed alike are grouped.
void print_failures(const Console& console, const Json& run);
/// The failures, the summary and what to do next.
void print_outcome(const Console& console, const Json& run);

/// What these jobs fetched from the compile store; empty where none has `cache`.
std::string compiles_text(const Json& jobs);

/// "new: it last passed in run 3"; empty for a job without a standing.
std::string standing_text(const Json& job);

}  // namespace weft::client
