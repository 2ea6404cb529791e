#include "client/results/reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::client::results {
namespace {

// A record's weight is about the memory that it takes. That of an ordinary one is under 20 kB.
constexpr size_t kMostWeight = size_t{1} << 30;
constexpr size_t kWeightOfValue = 100;

class Cut : public InputError {
 public:
  Cut() : InputError("its runner or its upload stopped before the result was written") {}
};

class TooMuch : public InputError {
 public:
  TooMuch() : InputError(fmt::format("the results' {} files are too large or too many to read", kRecordFile)) {}
};

std::string params_text(const Values& params, const Values& others) {
  std::vector<std::string> words;
  for (const auto& param : params) {
    if (std::ranges::count(others, param) == 0) words.push_back(quote(param.first + "=" + param.second));
  }
  return words.empty() ? "none" : join(words, ", ");
}

/// The problem and its evidence, or nothing.
std::pair<std::string, std::string> difference(const Record& record, const Origin& run, const std::string& work) {
  const Origin& origin = record.origin;
  const auto commit = [](const std::string& id) { return id.empty() ? "no commit" : quote(id.substr(0, 12)); };
  if (!origin.commit.starts_with(run.commit) || origin.commit.empty() != run.commit.empty())
    return {"commit",
            fmt::format("its result is for {}, and the run for {}", commit(origin.commit), commit(run.commit))};
  if (origin.spec != run.spec)
    return {"spec", origin.spec.empty() ? "its result is of `weft exec`" : "its result is of another spec"};
  if (origin.params != run.params) {
    return {"params", fmt::format("its result has the parameters {}, and the run {}",
                                  params_text(origin.params, run.params), params_text(run.params, origin.params))};
  }
  if (!work.empty() && record.work != work) return {"spec", "it ran other commands, such as those for another event"};
  return {};
}

CompileCounts compiles_of(const Record& record) {
  return compile_counts_from_json(member_or(record.report.details, "compiles", Json::object()));
}

void add_leg(Attempt& attempt, Record leg, const fs::path& place) {
  const CompileCounts last = compiles_of(leg);
  CompileCounts all = compiles_of(attempt.record);
  all += last;
  const int64_t from_others = std::clamp<int64_t>(last.compiled + last.fetched - all.compiled, 0, last.fetched);
  all.seconds_saved =
      last.seconds_saved * static_cast<double>(from_others) / static_cast<double>(std::max<int64_t>(last.fetched, 1));
  if (leg.report.details.contains("compiles")) leg.report.details["compiles"] = compile_counts_to_json(all);
  const protocol::Report& earlier = attempt.record.report;
  leg.report.seconds += earlier.seconds;
  leg.report.cpu_seconds += earlier.cpu_seconds;
  leg.report.peak_memory_bytes = std::max(leg.report.peak_memory_bytes, earlier.peak_memory_bytes);
  leg.started_at = attempt.record.started_at;
  attempt = {.record = std::move(leg),
             .place = place,
             .legs = attempt.legs + 1,
             .compiles_done = std::max(attempt.compiles_done, last.compiled + last.fetched),
             .own = {.compiled = all.compiled, .fetched = from_others, .uncacheable = last.uncacheable}};
}

void add_record(std::vector<Attempt>& attempts, Record record, const fs::path& place) {
  if (!attempts.empty() && attempts.back().goes_on()) return add_leg(attempts.back(), std::move(record), place);
  const CompileCounts counts = compiles_of(record);
  attempts.push_back({std::move(record), place, 1, counts.compiled + counts.fetched, counts});
}

}  // namespace

std::vector<std::string> Reader::job_names() const {
  std::vector<std::string> names;
  names.reserve(places_.size());
  for (const auto& [name, places] : places_) names.push_back(name);
  return names;
}

Stamp Reader::newest_stamp(const std::string& job) const {
  const auto found = places_.find(job);
  return found == places_.end() ? Stamp() : found->second.rbegin()->first;
}

std::optional<Origin> Reader::newest_origin() {
  std::map<Stamp, std::string, std::greater<>> newest_first;
  for (const auto& [name, places] : places_) newest_first.emplace(places.rbegin()->first, name);
  for (const auto& [stamp, name] : newest_first) {
    try {
      return read_record(name, stamp, places_[name][stamp]).origin;
    } catch (const TooMuch&) {
      throw;
    } catch (const InputError&) {
      continue;  // `read_job` says what is wrong with it
    }
  }
  return std::nullopt;
}

Record Reader::read_record(const std::string& job, const Stamp& stamp, const fs::path& place) {
  const fs::path file = place / kRecordFile;
  if (!is_plain_folder(place)) throw InputError("it is a link or a file, and no folder");
  if (std::error_code missing; !fs::exists(fs::symlink_status(file, missing))) throw Cut();
  if (!is_plain_file(file)) throw InputError(fmt::format("{} is no plain file", kRecordFile));
  const std::string text = read_file(file, kMostRecordBytes);
  const auto values = std::ranges::count_if(text, [](char c) { return c == ',' || c == '[' || c == '{'; });
  const auto [weighed, is_new] = weights_.emplace(place, text.size() + kWeightOfValue * values);
  if (is_new) weight_ += weighed->second;
  if (weight_ > kMostWeight) throw TooMuch();
  Record record = record_from_text(text);
  if (record.name != job || record.stamp != stamp) throw InputError("it was moved from " + quote(record.name));
  return record;
}

JobResults Reader::read_job(const std::string& job, const Origin& run, const std::string& work) {
  JobResults results;
  const auto found = places_.find(job);
  if (found == places_.end()) return {{}, "missing", "the folder holds no result of it"};
  for (const auto& [stamp, place] : found->second) {
    try {
      Record record = read_record(job, stamp, place);
      std::tie(results.problem, results.evidence) = difference(record, run, work);
      if (!results.problem.empty()) continue;
      if (stamp == newest_stamp(job)) check_files(place, record);
      add_record(results.attempts, std::move(record), place);
    } catch (const TooMuch&) {
      throw;
    } catch (const Cut& cut) {
      results.problem = "cut";
      results.evidence = cut.what();
    } catch (const InputError& error) {
      results.problem = "damaged";
      results.evidence = "its result is damaged: " + display_text(error.what());
    }
  }
  if (results.problem.empty() && results.attempts.back().record.unfinished) {
    results.problem = "unfinished";
    results.evidence = "--until ended it, and no later call finished it";
  }
  return results;
}

}  // namespace weft::client::results
