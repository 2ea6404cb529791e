#include "client/results/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "client/display/console.hpp"
#include "client/results/folder.hpp"
#include "client/results/history_run.hpp"
#include "client/results/trials.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::results {
namespace {

constexpr const char* kHistoryVersion = "v1";
constexpr const char* kPassesFile = "last-passes.zst";
constexpr uintmax_t kMostHistoryBytes = 990'000;
constexpr uintmax_t kMostPassesBytes = kMostHistoryBytes / 4;
// The newest runs keep their details in this much, even if older ones must go for it.
constexpr uintmax_t kDetailedBytes = kMostHistoryBytes / 4;
constexpr size_t kMostHistoryRuns = 1000;
constexpr size_t kLargestHistoryFile = 8 << 20;
constexpr std::chrono::days kHistorySpan{90};

/// "ID_DAY_KEY_full.zst" or "ID_DAY_KEY_brief.zst": thinning reads only the files that it changes.
struct RunFile {
  int64_t id = 0;
  std::string day;
  std::string key;  ///< the same where a run is added again
  bool brief = false;
  uintmax_t bytes = 0;

  std::string name() const { return fmt::format("{:06}_{}_{}_{}.zst", id, day, key, brief ? "brief" : "full"); }
};

/// Newest first.
std::vector<RunFile> run_files(const fs::path& root) {
  std::vector<RunFile> files;
  std::error_code error;
  for (fs::directory_iterator entry(root, error); entry != fs::end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    const auto words = split(name, '_');
    if (words.size() != 4 || words[0].size() > 12 || !is_plain_file(entry->path())) continue;
    const RunFile file{parse_integer(words[0]).value_or(0), words[1], words[2], words[3] == "brief.zst",
                       entry->file_size(error)};
    if (!error && file.name() == name) files.push_back(file);
  }
  std::ranges::sort(files, std::greater(), [](const RunFile& file) { return std::tie(file.id, file.key); });
  return files;
}

/// `check` throws where a member has the wrong type.
std::optional<Json> read_history_file(const fs::path& file, const std::function<void(Json&)>& check) {
  std::string problem;
  try {
    Json document = unpack_history_file(read_file(file, kLargestHistoryFile));
    check(document);
    return document;
  } catch (const InputError& error) {
    problem = error.what();
  } catch (const Json::exception&) {
    problem = "it is not as weft writes it";
  }
  notice(display_text(fmt::format("warning: {} is left out of the history: {}", file.string(), problem)));
  return std::nullopt;
}

std::optional<Json> read_run_file(const fs::path& root, const RunFile& file) {
  return read_history_file(root / file.name(), [&](Json& run) {
    run["id"] = file.id;
    observe_one(run, "");
    for (const Json& job : run.at("jobs")) trials_of_job(run, job);
  });
}

Json all_last_passes(const fs::path& root) {
  if (!is_plain_file(root / kPassesFile)) return Json::array();
  const auto document = read_history_file(root / kPassesFile, [](Json& passes) {
    for (Json& pass : passes.at("jobs")) {
      for (const char* name : {"spec", "name", "fingerprint"}) pass[name] = member_or<std::string>(pass, name, "");
    }
  });
  return document ? document->at("jobs") : Json::array();
}

/// Returns how many there was no room for.
size_t note_last_passes(const fs::path& root, const Json& run, int64_t id) {
  Json passes = Json::array();
  std::set<Json> passed;
  for (const Json& job : run.at("jobs")) {
    if (job.at("state") != "passed") continue;
    passed.insert(job.at("name"));
    Json pass = kept_of_last_pass(job);
    if (pass.empty()) continue;
    pass.update(Json{{"spec", run.at("name")}, {"name", job.at("name")}, {"run", id}, {"commit", run.at("commit")}});
    passes.push_back(std::move(pass));
  }
  for (Json& pass : all_last_passes(root)) {
    if (pass["spec"] != run.at("name") || !passed.contains(pass["name"])) passes.push_back(std::move(pass));
  }
  const size_t wanted = passes.size();
  std::string bytes = pack_history_file({{"jobs", passes}});
  while (bytes.size() > kMostPassesBytes) {
    const size_t fitting = passes.size() * kMostPassesBytes / bytes.size() * 9 / 10;
    passes.erase(passes.begin() + static_cast<ptrdiff_t>(fitting), passes.end());
    bytes = pack_history_file({{"jobs", passes}});
  }
  write_file(root / kPassesFile, bytes);
  return wanted - passes.size();
}

/// Brings the folder within its limit. The newest run stays in any case.
class Thinning {
 public:
  explicit Thinning(const fs::path& root) : root_(root), files_(run_files(root)) {
    const std::string first_day = format_time(wall_clock() - kHistorySpan).substr(0, 10);
    while (is_too_large() && files_.size() > 1 && files_.back().day < first_day) remove(files_.size() - 1);
    shorten_beyond(kDetailedBytes);
    while (is_too_large() && files_.size() > 1) remove(least_missed());
    shorten_beyond(0);
  }

  uintmax_t bytes() const {
    uintmax_t total = passes_bytes_;
    for (const RunFile& file : files_) total += file.bytes;
    return total;
  }
  size_t runs() const { return files_.size(); }

  size_t removed = 0;
  size_t shortened = 0;

 private:
  bool is_too_large() const { return bytes() > kMostHistoryBytes || files_.size() > kMostHistoryRuns; }

  void remove(size_t at) {
    fs::remove(root_ / files_[at].name());
    files_.erase(files_.begin() + static_cast<ptrdiff_t>(at));
    ++removed;
  }

  void shorten_beyond(uintmax_t spared_bytes) {
    size_t spared = 0;
    for (uintmax_t sum = 0; spared < files_.size() && sum < spared_bytes; ++spared) sum += files_[spared].bytes;
    for (size_t at = files_.size(); at-- > spared && bytes() > kMostHistoryBytes;) {
      RunFile& file = files_[at];
      if (file.brief) continue;
      auto run = read_run_file(root_, file);
      if (!run) {
        remove(at);
        continue;
      }
      drop_details(*run);
      const std::string bytes = pack_history_file(*run);
      const fs::path full = root_ / file.name();
      file.brief = true;
      file.bytes = bytes.size();
      write_file(root_ / file.name(), bytes);
      fs::remove(full);
      ++shortened;
    }
  }

  // The one that leaves the smallest gap for its age, so that recent runs stay dense and old ones become sparse.
  size_t least_missed() const {
    const auto gap = [&](size_t at) {
      return static_cast<double>(files_[at - 1].id - files_[at + 1].id) /
             static_cast<double>(files_[0].id - files_[at].id + 1);
    };
    size_t best = 1;
    for (size_t at = 2; at + 1 < files_.size(); ++at) {
      if (gap(at) < gap(best)) best = at;
    }
    return best;
  }

  const fs::path root_;
  const uintmax_t passes_bytes_ = fs::file_size(root_ / kPassesFile);
  std::vector<RunFile> files_;
};

/// Writes it, and returns its id.
int64_t write_run(const fs::path& root, const Json& kept) {
  const Json identity = Json::array({kept["name"], kept["commit"], kept["params"], kept["created_at"]});
  const std::vector<RunFile> files = run_files(root);
  RunFile file{.id = files.empty() ? 1 : files[0].id + 1,
               .day = kept["created_at"].get<std::string>().substr(0, 10),
               .key = sha256_hex(dump_json(identity)).substr(0, 12)};
  const auto before = std::ranges::find(files, file.key, &RunFile::key);
  if (before != files.end()) file.id = before->id;
  write_file(root / file.name(), pack_history_file(kept));
  if (before != files.end() && before->brief) fs::remove(root / before->name());
  return file.id;
}

}  // namespace

std::vector<Json> read_history(const fs::path& folder) {
  std::vector<Json> runs;
  if (folder.empty()) return runs;
  uintmax_t bytes = 0;
  for (const RunFile& file : run_files(folder / kHistoryVersion)) {
    if (auto run = read_run_file(folder / kHistoryVersion, file)) runs.push_back(std::move(*run));
    // Folders that were copied together are past the limit until the next run is added.
    bytes += file.bytes;
    if (bytes > 2 * kMostHistoryBytes) break;
  }
  return runs;
}

Json read_last_passes(const fs::path& folder, const std::string& spec_name) {
  Json passes = Json::array();
  if (folder.empty()) return passes;
  for (Json& pass : all_last_passes(folder / kHistoryVersion)) {
    if (pass["spec"] == spec_name) passes.push_back(std::move(pass));
  }
  return passes;
}

std::string fingerprint_in(const Json& last_passes, const std::string& job_name) {
  for (const Json& pass : last_passes) {
    if (pass.at("name") == job_name) return pass.at("fingerprint");
  }
  return "";
}

std::string add_to_history(const fs::path& folder, const Json& run) {
  if (folder.empty()) throw InputError("--history names no folder");
  if (run.at("trusted") == false) return "history: a pull request's run is not added";
  const Json kept = kept_of_run(run);
  if (std::ranges::all_of(kept["jobs"], [](const Json& job) { return job.at("state") == "skipped"; }))
    return "history: the run has no result to add";
  const fs::path root = folder / kHistoryVersion;
  fs::create_directories(root);
  const int64_t id = write_run(root, kept);
  const size_t forgotten = note_last_passes(root, run, id);

  const Thinning thinning(root);
  std::vector<std::string> thinned;
  if (thinning.shortened > 0)
    thinned.push_back(fmt::format("kept only the verdicts and durations of {}", counted(thinning.shortened, "run")));
  if (thinning.removed > 0) thinned.push_back("removed " + counted(thinning.removed, "older run"));
  if (forgotten > 0) thinned.push_back(fmt::format("forgot the last passing log of {}", counted(forgotten, "job")));
  return fmt::format("history: added run {}; it holds {} in {}{}", id, counted(thinning.runs(), "run"),
                     format_size(static_cast<int64_t>(thinning.bytes())),
                     thinned.empty() ? "" : ". To stay under 1 MB, weft thinned it: " + join(thinned, "; "));
}

}  // namespace weft::client::results
