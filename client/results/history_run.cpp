#include "client/results/history_run.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "client/results/trials.hpp"
#include "common/error.hpp"

namespace weft::client::results {
namespace {

// The members of an attempt that are kept: always, until the run is thinned, and only of a job's newest pass.
constexpr std::array kVerdictMembers{"state",   "cause",        "within",        "evidence",
                                     "rescued", "seconds",      "setup_seconds", "projected_seconds",
                                     "warm",    "failed_tests", "packages"};
constexpr std::array kDetailMembers{
    "cpu_seconds", "peak_memory_bytes", "compiles", "artifact_bytes", "steps", "costs", "runner", "tests"};
constexpr std::array kLastPassMembers{"fingerprint", "inventory"};

constexpr size_t kMostEarlierAttempts = 19;
constexpr size_t kLongestKeptEvidence = 200;
constexpr size_t kMostKeptTestBytes = 4 << 10;
constexpr size_t kMostUnpackedBytes = 32 << 20;
constexpr size_t kMostJobsInFile = 200'000;
constexpr int kHistoryCompression = 12;

bool says_nothing(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>().empty()
                           : value.empty() || value == false || value == 0;
}

// Further digits are noise, and noise does not compress.
void round_figures(Json& value) {
  if (value.is_structured()) {
    for (Json& item : value) round_figures(item);
  } else if (value.is_number_float()) {
    value = std::strtod(fmt::format("{:.3g}", value.get<double>()).c_str(), nullptr);
  } else if (value.is_number_integer()) {
    int64_t unit = 1;
    while (value.get<int64_t>() / unit >= 10'000) unit *= 10;
    value = value.get<int64_t>() / unit * unit;
  }
}

Json kept_of_attempt(Json attempt) {
  int64_t artifact_bytes = 0;
  for (const Json& artifact : attempt.at("artifacts")) artifact_bytes += artifact.at("size").get<int64_t>();
  attempt["artifact_bytes"] = artifact_bytes;
  attempt["evidence"] = member_or<std::string>(attempt, "evidence", "").substr(0, kLongestKeptEvidence);
  attempt["tests"] = packed_tests_of(attempt, kMostKeptTestBytes);
  attempt["packages"] = packages_digest(attempt["inventory"]);
  attempt["runner"].erase("host");
  for (Json& step : attempt["steps"]) step = {{"name", step.at("name")}, {"seconds", step.at("seconds")}};
  Json kept = Json::object();
  const auto keep = [&](const auto& names) {
    for (const char* name : names) {
      if (!says_nothing(attempt[name])) kept[name] = std::move(attempt[name]);
    }
  };
  keep(kVerdictMembers);
  keep(kDetailMembers);
  round_figures(kept);
  return kept;
}

Json kept_of_job(const Json& job) {
  Json kept = Json::object();
  for (const char* name : {"name", "task", "matrix", "pool", "state"}) kept[name] = job.at(name);
  if (job.at("allowed_failure") == true) kept["allowed_failure"] = true;
  if (job.at("state") == "skipped") return kept;
  const Json& attempts = job.at("attempts");
  kept.update(kept_of_attempt(attempts.back()));
  const size_t earlier = attempts.size() - 1;
  for (size_t at = earlier - std::min(earlier, kMostEarlierAttempts); at < earlier; ++at)
    kept["earlier"].push_back(kept_of_attempt(attempts[at]));
  return kept;
}

}  // namespace

Json kept_of_run(const Json& run) {
  Json kept = Json::object();
  for (const char* name :
       {"name", "state", "repository", "commit", "branch", "params", "history_params", "url", "created_at", "seconds"})
    kept[name] = run.at(name);
  kept["edits"] = edits_of(run);
  Json& jobs = kept["jobs"] = Json::array();
  for (const Json& job : run.at("jobs")) {
    if (job.at("problem").is_null()) jobs.push_back(kept_of_job(job));
  }
  return kept;
}

void drop_details(Json& run) {
  const auto drop = [](Json& attempt) {
    for (const char* name : kDetailMembers) attempt.erase(name);
  };
  for (Json& job : run.at("jobs")) {
    drop(job);
    if (job.contains("earlier")) std::for_each(job["earlier"].begin(), job["earlier"].end(), drop);
  }
}

Json kept_of_last_pass(const Json& job) {
  Json kept = Json::object();
  for (const char* name : kLastPassMembers) {
    if (Json value = member_or(job.at("attempts").back(), name, Json()); !says_nothing(value))
      kept[name] = std::move(value);
  }
  return kept;
}

std::vector<const Json*> attempts_in_history(const Json& job) {
  if (job.at("state") == "skipped") return {};
  std::vector<const Json*> attempts{&job};
  if (const auto earlier = job.find("earlier"); earlier != job.end()) {
    for (auto attempt = earlier->rbegin(); attempt != earlier->rend(); ++attempt) attempts.push_back(&*attempt);
  }
  return attempts;
}

std::string pack_history_file(Json document) {
  Json columns = Json::object();
  Json& jobs = document.at("jobs");
  for (size_t at = 0; at < jobs.size(); ++at) {
    for (const auto& [name, value] : jobs[at].items()) columns[name][at] = std::move(value);
  }
  jobs = std::move(columns);
  const std::string text = dump_json(document);
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, kHistoryCompression);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), text.data(), text.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
  if (text.size() > kMostUnpackedBytes) throw InputError("the run is too large for a history folder");
  frame.resize(size);
  return frame;
}

Json unpack_history_file(const std::string& bytes) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  std::string text(size > kMostUnpackedBytes ? 0 : size, '\0');
  if (text.empty() || ZSTD_decompress(text.data(), text.size(), bytes.data(), bytes.size()) != size)
    throw InputError("it is cut or damaged");
  Json document = parse_json(text, "it", JsonValues::any);
  Json jobs = Json::array();
  for (const auto& [name, column] : document.at("jobs").items()) {
    if (column.size() > kMostJobsInFile) throw InputError("it lists too many jobs");
    for (size_t at = 0; at < column.size(); ++at) {
      if (!column[at].is_null()) jobs[at][name] = std::move(column[at]);
    }
  }
  document["jobs"] = std::move(jobs);
  return document;
}

}  // namespace weft::client::results
