#include "runners/pools/slurm/slurm_pool.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "common/text.hpp"
#include "runners/pools/slurm/commands.hpp"

namespace weft::pools {
namespace {

// The session's values arrive as variables, so that no path needs quoting, and no other user sees the token.
constexpr std::string_view kBatchScript =
    R"sh(exec "$WEFT_AGENT" agent --url "$WEFT_URL" --session "$WEFT_SESSION" --started-at "$(date +%s)" )sh"
    R"sh(${WEFT_WORK:+--work "$WEFT_WORK"})sh";

struct BatchJob {
  std::string id;
  std::string state;
  std::optional<Time> started_at;
  std::string partitions;  ///< with commas, while it is pending
  std::string reason;
};

bool is_final_state(std::string_view state) {
  constexpr std::array kFinal{"BOOT_FAIL", "CANCELLED",     "COMPLETED", "DEADLINE", "FAILED",
                              "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::any_of(kFinal, [&](const char* final) { return state.starts_with(final); });
}

// A partition with such a reason leaves the job pending for ever.
bool has_lasting_reason(const BatchJob& job) {
  const auto reason_has = [&](std::string_view part) { return job.reason.find(part) != std::string::npos; };
  return job.state == "PENDING" && (reason_has("PartitionTimeLimit") || reason_has("PartitionConfig") ||
                                    reason_has("BadConstraints") || reason_has("PerJob"));
}

// [[DAYS-]HOURS:]MINUTES:SECONDS. Empty for "infinite".
std::optional<Duration> parse_slurm_duration(std::string text) {
  constexpr std::array kUnitSeconds{1, 60, 60 * 60, 24 * 60 * 60};
  std::ranges::replace(text, '-', ':');
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() < 2 || parts.size() > kUnitSeconds.size()) return std::nullopt;
  std::chrono::seconds total(0);
  for (size_t unit = 0; unit < parts.size(); ++unit) {
    total += std::chrono::seconds(parse_integer(parts[parts.size() - 1 - unit]).value_or(0) * kUnitSeconds[unit]);
  }
  return total;
}

std::string end_of_file(const fs::path& path) {
  constexpr std::streamoff kBytes = 4096;
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  file.seekg(std::max<std::streamoff>(0, file.tellg() - kBytes));
  std::string text(kBytes, '\0');
  text.resize(file.read(text.data(), kBytes).gcount());
  return text;
}

std::string telling_line(const std::string& output) {
  const std::vector<std::string> lines = split(trim(output), '\n');
  const auto memory =
      std::ranges::find_if(lines, [](auto& line) { return slurm_cause("", line) != Cause::runner_lost; });
  if (memory != lines.end()) return display_text(*memory);
  return lines.empty() ? "" : display_text(lines.back());
}

class SlurmPool final : public Pool {
 public:
  SlurmPool(const PoolConfig& config, const Host& host)
      : config_(config),
        host_(host),
        output_folder_(setting("output-dir", fs::absolute(host.data / "slurm"))),
        slurm_(setting("slurm-bin"), host.hidden_variables) {}

  std::optional<Handle> start(const Launch& launch) override {
    listed_at_.reset();
    const std::string reply =
        slurm_.run(sbatch_arguments(launch), {"WEFT_AGENT=" + setting("agent", host_.agent), "WEFT_URL=" + host_.url,
                                              "WEFT_SESSION=" + launch.key, "WEFT_SESSION_TOKEN=" + launch.token,
                                              "WEFT_WORK=" + setting("work-dir")});
    // "ID" or "ID;CLUSTER", after whatever the site prints.
    const std::string_view text = trim(reply);
    const std::string_view line = text.substr(text.rfind('\n') + 1);
    const std::string id(line.substr(0, line.find(';')));
    return parse_integer(id) ? std::optional(Handle{id}) : std::nullopt;
  }

  std::optional<Handle> find(const Launch& launch) override {
    const auto job = listed(launch);
    return job ? std::optional(Handle{job->id}) : std::nullopt;
  }

  Observation observe(const Launch& launch, const Handle& handle) override {
    const auto job = listed(launch);
    if (!job) return ended(launch, handle, accounted_state(handle));
    if (is_final_state(job->state)) return ended(launch, handle, job->state);
    if (can_never_start(*job)) {
      cancel(launch, handle, false);
      return {.phase = Observation::Phase::ended,
              .evidence = fmt::format("Slurm can never start job {} ({}); check the pool's `cap`, `partition` and "
                                      "sizes",
                                      handle.id, job->reason)};
    }
    // A pending job's start is only a forecast.
    if (job->state == "PENDING" || job->state == "CONFIGURING") return {};
    return {Observation::Phase::running, job->started_at};
  }

  void cancel(const Launch& launch, const Handle& handle, bool force) override {
    // With the name, an id that Slurm has since given to another job is left alone.
    std::vector<std::string> arguments{"scancel", "--quiet", "--name=" + job_name(launch), handle.id};
    if (force) arguments.insert(arguments.begin() + 1, {"--full", "--signal=KILL"});
    slurm_.run(std::move(arguments));
  }

  std::vector<Check> check() override {
    try {
      std::vector<std::string> arguments = sbatch_arguments({.key = "check", .resources = config_.runner});
      arguments.emplace_back("--test-only");
      slurm_.run(std::move(arguments));
      if (const std::string short_of = too_short(setting("partition")); !short_of.empty()) return {{false, short_of}};
      return {{true, fmt::format("Slurm would take the pool's largest session; its nodes must reach {}, {} and {}",
                                 host_.url, setting("agent", host_.agent), output_folder_.string())}};
    } catch (const PoolError& error) {
      return {{false, error.what()}};
    }
  }

 private:
  std::string setting(std::string_view key, const std::string& fallback = "") const {
    return member_or(config_.settings, key, fallback);
  }
  static std::string job_name(const Launch& launch) { return "weft-" + launch.key; }
  fs::path output_file(const Launch& launch) const { return output_folder_ / (job_name(launch) + ".log"); }

  std::vector<std::string> sbatch_arguments(const Launch& launch) const {
    std::error_code error;
    fs::create_directories(output_folder_, error);
    if (error) throw PoolError(fmt::format("cannot make {}; set `output-dir`", output_folder_.string()), std::nullopt);

    const Resources& needed = launch.resources;
    const int cpus = needed.cpus > 0 ? needed.cpus : config_.runner.cpus;
    const int64_t memory = needed.memory > 0 ? needed.memory : config_.runner.memory;
    // 0 is no limit. A partition's default would end jobs at a time that no plan knows.
    const int64_t minutes = std::chrono::ceil<std::chrono::minutes>(config_.cap.value_or(Duration(0))).count();
    std::vector<std::string> arguments{"sbatch",    "--parsable", "--no-requeue",
                                       "--nodes=1", "--ntasks=1", "--export=ALL"};
    const auto add = [&](std::string_view option, const auto& value) {
      arguments.push_back(fmt::format("--{}={}", option, value));
    };
    add("job-name", job_name(launch));
    add("time", minutes);
    add("chdir", output_folder_.string());
    add("output", output_file(launch).filename().string());
    if (cpus > 0) add("cpus-per-task", cpus);
    if (memory > 0) add("mem", fmt::format("{}M", (memory + (1 << 20) - 1) >> 20));
    const std::string type = setting("gpu-type");
    if (needed.gpus > 0) add("gres", fmt::format("gpu:{}{}", type.empty() ? "" : type + ":", needed.gpus));
    for (const char* key : {"partition", "account", "qos", "constraint"}) {
      if (config_.settings.contains(key)) add(key, setting(key));
    }
    for (const Json& option : member_or(config_.settings, "sbatch-options", Json::array())) arguments.push_back(option);
    add("wrap", kBatchScript);
    return arguments;
  }

  // Of several partitions Slurm shows the reason of just one, while another may only be busy.
  bool can_never_start(const BatchJob& job) {
    if (!has_lasting_reason(job)) return false;
    if (job.partitions.find(',') == std::string::npos) return true;
    if (!all_too_short_.contains(job.partitions)) all_too_short_[job.partitions] = !too_short(job.partitions).empty();
    return all_too_short_[job.partitions];
  }

  // What to do if none of the partitions allows the cap; else empty. `sbatch --test-only` does not look at the time.
  std::string too_short(const std::string& partition) const {
    std::vector<std::string> arguments{"sinfo", "--noheader", "--format=%P|%l"};
    if (!partition.empty()) arguments.push_back("--partition=" + partition);
    std::string advice;
    for (const std::string& line : split(slurm_.run(std::move(arguments)), '\n')) {
      const std::vector<std::string> fields = split(line, '|');
      if (fields.size() != 2 || (partition.empty() && !fields[0].ends_with('*'))) continue;
      const auto limit = parse_slurm_duration(fields[1]);
      if (!limit || (config_.cap && *config_.cap <= *limit)) return "";
      advice = fmt::format("the partition {} allows {}; set `cap` to that or less", fields[0], format_duration(*limit));
    }
    return advice;
  }

  // One squeue serves all sessions for half a poll, since a cluster's controller is shared by many.
  std::optional<BatchJob> listed(const Launch& launch) {
    const auto now = std::chrono::steady_clock::now();
    if (!listed_at_ || now - *listed_at_ > config_.poll / 2) {
      const std::string text =
          slurm_.run({"squeue", "--me", "--all", "--states=all", "--noheader", "--format=%j|%i|%T|%S|%P|%r"},
                     {"SLURM_TIME_FORMAT=%s"});
      jobs_.clear();
      all_too_short_.clear();
      for (const std::string& line : split(text, '\n')) {
        const std::vector<std::string> fields = split(line, '|');
        if (fields.size() < 6) continue;
        BatchJob& job =
            jobs_[fields[0]] = {.id = fields[1], .state = fields[2], .partitions = fields[4], .reason = fields[5]};
        if (const auto start = parse_integer(fields[3])) job.started_at = Time(std::chrono::seconds(*start));
      }
      listed_at_ = now;
    }
    const auto found = jobs_.find(job_name(launch));
    return found == jobs_.end() ? std::nullopt : std::optional(found->second);
  }

  // squeue forgets a job some minutes after its end. Not every cluster keeps accounts.
  std::string accounted_state(const Handle& handle) const {
    try {
      return std::string(trim(slurm_.run(
          {"sacct", "--allocations", "--noheader", "--parsable2", "--format=State", "--jobs=" + handle.id})));
    } catch (const PoolError&) {
      return "";
    }
  }

  Observation ended(const Launch& launch, const Handle& handle, const std::string& state) const {
    const std::string output = end_of_file(output_file(launch));
    Observation seen{.phase = Observation::Phase::ended, .cause = slurm_cause(state, output)};
    seen.evidence = fmt::format("Slurm job {} ended{}", handle.id, state.empty() ? "" : " as " + display_text(state));
    if (const std::string line = telling_line(output); !line.empty()) seen.evidence += ": " + line;
    std::error_code ignored;
    if (state == "FAILED" && !fs::exists(output_file(launch), ignored)) {
      seen.evidence += ", and left no output; `output-dir` must be a folder that the nodes share";
    }
    if (state != "FAILED") fs::remove(output_file(launch), ignored);
    return seen;
  }

  PoolConfig config_;
  Host host_;
  fs::path output_folder_;
  SlurmCommands slurm_;
  std::map<std::string, BatchJob> jobs_;
  std::map<std::string, bool> all_too_short_;
  std::optional<std::chrono::steady_clock::time_point> listed_at_;
};

}  // namespace

Cause slurm_cause(std::string_view state, std::string_view output) {
  const auto says = [text = lower(output)](std::string_view phrase) { return text.find(phrase) != text.npos; };
  if (state == "TIMEOUT" || state == "DEADLINE" || says("due to time limit")) return Cause::session_cap;
  // Without cgroups Slurm polls the memory, and calls a job that it kills for it FAILED.
  if (state == "OUT_OF_MEMORY" || says("exceeded memory limit") || says("oom-kill") || says("oom_kill")) {
    return Cause::out_of_memory;
  }
  return Cause::runner_lost;
}

std::unique_ptr<Pool> make_slurm_pool(const PoolConfig& config, const Host& host) {
  return std::make_unique<SlurmPool>(config, host);
}

}  // namespace weft::pools
