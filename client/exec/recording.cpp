#include "client/exec/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "client/agent/platform.hpp"
#include "client/ci_environment.hpp"
#include "client/display/run_text.hpp"
#include "client/results/history.hpp"
#include "client/results/reader.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/cache/folder_store.hpp"

namespace weft::client::exec {
namespace {

constexpr size_t kLongestJobName = 80;

// A name that had to change gets a digest, or two jobs could pass for attempts of one.
std::string as_folder_name(const std::string& wanted) {
  std::string name = wanted.substr(0, kLongestJobName);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '-' && c != '+'; }, '_');
  if (name.starts_with('.')) name.front() = '_';
  if (name.ends_with('.')) name.back() = '_';
  return name == wanted && !name.empty() ? name : name + "-" + sha256_hex(wanted).substr(0, 8);
}

supervisor::Diagnosis until_diagnosis(const protocol::Report& report) {
  const CompileCounts counts = compile_counts_from_json(member_or(report.details, "compiles", Json()));
  const bool is_stuck = report.details.contains("compiles") && counts.compiled == 0;
  return {.cause = Cause::session_cap,
          .evidence = "--until ended it after " + format_duration(from_seconds(report.seconds)),
          .advice =
              is_stuck ? "It finished no new compile, so another call may get no further." : "Call it again to go on."};
}

}  // namespace

results::Record job_in_results(const Arguments& arguments, const supervisor::Secrets& secrets) {
  std::vector<std::string> words = arguments.rest;
  words[0] = fs::path(words[0]).filename().string();
  results::Record job{
      .origin = {.name = first_set({"GITHUB_WORKFLOW", "BUILD_DEFINITIONNAME"})},
      .task = arguments.value("task").value_or(arguments.value("name").value_or(secrets.mask(words[0]))),
      .matrix = arguments.pairs("matrix"),
      .pool = "exec"};
  job.origin.name = arguments.value("name").value_or(job.origin.name.empty() ? "exec" : job.origin.name);
  // With nothing else to go by, `make` and `make check` are two jobs.
  const bool is_named = arguments.has("task") || arguments.has("name") || arguments.has("matrix");
  std::string name = is_named ? job.task : secrets.mask(join(words, "-"));
  for (const auto& [axis, value] : job.matrix) name += "-" + value;
  job.name = as_folder_name(name);
  return job;
}

Recording::Recording(here::Folders folders, results::Record job) : folders_(std::move(folders)), job_(std::move(job)) {
  if (folders_.results.empty()) return;
  results::Record record = job_;
  record.stamp = results::Stamp::after(results::Reader(folders_.results).newest_stamp(job_.name));
  record.origin = results::origin_of(".");
  record.origin.name = job_.origin.name;
  writer_.emplace(folders_.results, std::move(record));
}

void Recording::begin(supervisor::Settings& settings, Values& variables) {
  settings.deadline = folders_.deadline;
  if (!folders_.history.empty()) {
    if (settings.usual.count() == 0)
      settings.usual = results::usual_time(results::read_history(folders_.history), job_.origin.name, job_.name);
    settings.passed_fingerprint =
        results::fingerprint_in(results::read_last_passes(folders_.history, job_.origin.name), job_.name);
  }
  settings.makes_fingerprint = writer_.has_value();
  if (!writer_ && folders_.cache.empty()) return;
  workspace_.emplace(runner_scratch_folder(), "");
  workspace_->source = fs::current_path();
  if (writer_) {
    if (find_value(variables, "WEFT_COSTS") == nullptr)
      variables.emplace_back("WEFT_COSTS", workspace_->folder("costs").string());
    costs_.begin({.folders = {*find_value(variables, "WEFT_COSTS"), workspace_->folder("job"), *workspace_->source,
                              workspace_->root()},
                  .secrets = settings.secrets,
                  .warn = [this](const std::string& warning) { warn(warning); }});
  }
  begin_compiles(settings, variables);
}

void Recording::begin_compiles(supervisor::Settings& settings, Values& variables) {
  const auto open_store = [this] {
    return std::make_unique<cache::FolderStore>(
        cache::FolderStore::Settings{folders_.cache, folders_.cache_size, here::new_store_run()});
  };
  const Resources runner = agent::runner_resources();
  cache::Desk::Settings desk{.session_folder = workspace_->root(),
                             .source_folder = *workspace_->source,
                             .job_name = job_.name,
                             .secrets = settings.secrets,
                             .cores = std::max(runner.cpus, 1),
                             .memory = runner.memory,
                             .deadline = folders_.deadline,
                             .has_next_leg = true,
                             .on_nothing_left = [this] { nothing_left_.request_stop(); },
                             .warn = [this](const std::string& warning) { warn(warning); }};
  if (settings.stall) desk.patience = std::min(desk.patience, *settings.stall / 2);
  compiles_.emplace(agent::JobCompiles::Settings{folders_.cache.empty() ? agent::OpenStore() : open_store, desk},
                    variables);
  settings.waits_elsewhere = [this] { return compiles_->waits_for_another(); };
}

void Recording::keep(std::string_view bytes) {
  if (writer_) writer_->add_to_log(bytes);
}

void Recording::warn(const std::string& warning) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
}

bool Recording::ran_out_of_time(const supervisor::Outcome& outcome) const {
  if (outcome.state == State::cancelled) return nothing_left_.stop_requested();
  return folders_.deadline && supervisor::Clock::now() >= *folders_.deadline &&
         outcome.exit_code == supervisor::kExitEndedByWeft && outcome.diagnosis &&
         outcome.diagnosis->cause == Cause::session_cap;
}

void Recording::finish(supervisor::Outcome& outcome, const Say& say) {
  const bool unfinished = ran_out_of_time(outcome);
  protocol::Report built{.seconds = outcome.seconds};
  if (compiles_) compiles_->finish(built, {});
  compiles_.reset();
  agent::Channel to_writer({.stand_in = [this](const http::Request& request) {
    writer_->add_costs(parse_json(request.body, "the costs", JsonValues::any));
    return agent::StandInAnswer();
  }});
  costs_.finish(to_writer);

  std::ranges::for_each(warnings_, say);
  outcome.warnings.insert(outcome.warnings.end(), warnings_.begin(), warnings_.end());
  say(compiles_text(Json::array({built.details})));
  if (unfinished) {
    outcome.state = State::failed;
    outcome.diagnosis = until_diagnosis(built);
    say(fmt::format("unfinished: {}. {}", outcome.diagnosis->evidence, outcome.diagnosis->advice));
  }
  if (!writer_) return;
  protocol::Report report = supervisor::to_report(outcome);
  report.details.update(built.details);
  costs_.name_failed_tests(report);
  report.goes_on = unfinished;
  writer_->finish(std::move(report), false, unfinished);
}

}  // namespace weft::client::exec
