#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/api/log_reader.hpp"
#include "client/command.hpp"
#include "client/display/log_filter.hpp"
#include "client/display/run_text.hpp"
#include "client/job_argument.hpp"

namespace weft::client {
namespace {

int run_logs(const Arguments& arguments) {
  LogRequest request{.attempt = arguments.number("attempt"),
                     .last_lines = arguments.number("tail"),
                     .follow = arguments.has("follow")};
  if (arguments.has("json") && (request.follow || request.last_lines)) {
    throw InputError("--json describes the log and holds none of its bytes; leave out --follow and --tail");
  }
  Api api = Api::connect();
  Json job = job_argument(api, *arguments.value("JOB"), "{}/NAME");
  request.job = job.at("id").get<int64_t>();
  if (arguments.has("json")) {
    const std::string query = request.attempt ? fmt::format("?attempt={}", *request.attempt) : "";
    print_json(api.get(fmt::format("/jobs/{}/log/index{}", request.job, query)));
    return kExitPassed;
  }

  if (const auto original = member_or<int64_t>(job, "reused_from", 0); original != 0 && !request.attempt) {
    notice(fmt::format("{} was reused, so this is the log of job {}", shown(job, "name"), original));
    request.attempt = job.at("attempts").back().at("reused").at("attempt").get<int64_t>();
    request.job = original;
  }
  LogFilter filter = arguments.has("raw") ? LogFilter({}) : LogFilter::for_stream(stdout);
  const LogState log =
      read_log(api, request, [&](std::string_view bytes) { write_bytes(stdout, filter.feed(bytes)); }, notice);
  write_bytes(stdout, filter.finish());
  if (log.missing > 0) {
    throw std::runtime_error(
        fmt::format("the log is damaged: {} bytes are missing from the daemon's data folder", log.missing));
  }
  if (!log.exact) notice("these are not the job's exact bytes: some were dropped, or this is a provider's copy");
  if (request.follow) api.persist([&] { job = api.job(std::to_string(request.job)); });
  const std::string reason = shown(job, "reason");
  if (member_or(job, "attempt", 0) == 0) {
    notice(fmt::format("{} has not run, so it has no log{}", shown(job, "name"), reason.empty() ? "" : ": " + reason));
  } else if (request.follow && !has_ended(state_of(job)) && !request.attempt) {
    notice(fmt::format("{} is being tried again; the same command follows the new attempt", shown(job, "name")));
  }
  return kExitPassed;
}

}  // namespace

Command logs_command() {
  return {"logs",
          "Write a job's output: the exact bytes to a pipe or file",
          {{"JOB", "", "A job's id, or RUN/NAME", false, true},
           {"-f,--follow", "", "Go on until the attempt has ended"},
           {"--attempt", "N", "An earlier attempt; default: the newest"},
           {"-n,--tail", "N", "Start at the last N lines"},
           {"--raw", "", "Exact bytes on a terminal, and under GitHub Actions or Azure Pipelines, too"},
           {"--json", "", "Print the log's size and state in place of its bytes"}},
          {"weft logs 12/wheel-3.12 --follow", "weft logs last/cpp --attempt 1 > first.log", "weft logs 345 --tail 50"},
          run_logs};
}

}  // namespace weft::client
