#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/pool_config.hpp"
#include "common/states.hpp"
#include "common/work.hpp"

namespace weft::matrix {

/// What a user hands in. Planning reads nothing else: no file, no clock, no variable.
struct Submission {
  std::string spec;
  std::string spec_name = "weft.yml";        ///< for messages
  std::map<std::string, std::string> files;  ///< what `from` names, by the path as the spec has it
  Values params;
  Json event = Json::object();
  Values where;      ///< keeps the jobs with these values, and what they need
  std::string pool;  ///< replaces every task's pool
  bool force = false;
  bool cold = false;           ///< every task with `cache` gets `cache: cold`, and no job is reused
  Json seen = Json::object();  ///< for `reuse`: a Seen for each `what_to_see`
};

/// The JSON body of POST /runs and POST /plan. The reader ignores `source` and throws InputError on other strays.
Json submission_to_json(const Submission& submission);
Submission submission_from_json(const Json& body);

/// Clean attempts of one job on one pool with one set of parameters.
struct PastJob {
  std::string task;
  Values matrix;
  Values params;
  std::string pool;
  std::vector<double> seconds;  ///< newest first, without setup, and with those of its helpers
  std::vector<double> setup_seconds;
  int64_t peak_memory_bytes = 0;
  /// Where it has met the cap since its last clean attempt: how long it ran, and would have, if that is known.
  double cut_off_seconds = 0;
  double projected_seconds = 0;
};

struct PlanContext {
  /// Absent: any pool name is taken, as uncapped.
  std::optional<std::vector<PoolConfig>> pools;
  /// The history of the spec with this name; may be left empty.
  std::function<std::vector<PastJob>(const std::string& spec_name)> history;
};

/// What jobs have in common, kept once so that 100,000 of them stay small.
struct JobRules {
  std::vector<std::string> pools;  ///< as listed, smallest first
  Resources resources;
  int retries = 2;
  bool allow_any_failure = false;
  std::vector<Cause> allowed_causes;
};

struct PlannedJob {
  std::string name;
  std::string task;
  Values matrix;  ///< axes in order, then derived values
  std::shared_ptr<const Work> work;
  std::shared_ptr<const JobRules> rules;
  std::vector<uint32_t> needs;  ///< indices into Plan::need_sets
  std::string pool;
  std::string share;
  Duration estimate{0};  ///< 0: unknown
  std::string estimate_source;
  Duration usual{0};  ///< the median of this very job's history; 0 without any
  Duration chain{0};  ///< its estimate plus the longest chain that waits for it
  int legs = 1;       ///< that its estimate comes to
  int helpers = 0;
};

struct PlannedSession {
  std::string pool;
  std::vector<uint32_t> jobs;  ///< in the order to run them
  Duration estimate{0};        ///< with its setup
  Duration setup{0};
};

/// Whether a job with `reuse` would take an earlier result.
struct ReuseForecast {
  int64_t from = 0;  ///< that result's job; 0 where it would run
  std::string reason;
};

struct Plan {
  std::string name;
  Values params;          ///< all of them, defaults included
  Values history_params;  ///< without those marked `history: false`
  std::vector<PlannedJob> jobs;
  /// Jobs that are waited for together. Sharing them keeps N jobs that need M from costing N times M.
  std::vector<std::vector<uint32_t>> need_sets;
  std::vector<PlannedSession> sessions;  ///< longest chain first; every job is in exactly one
  bool allow_empty = false;
  bool partial = false;  ///< `where` left something out
  std::vector<std::string> warnings;
  std::map<uint32_t, ReuseForecast> reuse;  ///< by job; only a daemon can tell
};

/// The jobs' indices in the plan's order, but each after those that it needs.
std::vector<uint32_t> needs_first(const Plan& plan);

/// Throws InputError for a bad spec, a rejected parameter, or a job that fits no pool (unless `force`).
Plan make_plan(const Submission& submission, const PlanContext& context);

/// The document of `weft plan --json` and POST /plan. `format` is json, github or azure;
/// past 256 sessions the last two give {parts: [matrix]}.
Json plan_to_json(const Plan& plan, const PlanContext& context, const std::string& format = "json");
/// The same as text, one job or session a line. It takes a tenth of the memory, so send a large plan this way.
std::string plan_to_text(const Plan& plan, const PlanContext& context, const std::string& format = "json");

}  // namespace weft::matrix
