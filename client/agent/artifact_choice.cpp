#include "client/agent/artifact_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <thread>

#include "client/agent/platform.hpp"
#include "client/api/checkout.hpp"
#include "common/artifact.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

struct ArtifactGlob {
  std::string_view pattern;
  bool excludes = false;
  bool in_job_folder_only = false;
};

ArtifactGlob read_artifact_glob(std::string_view text) {
  constexpr std::string_view kJobFolder = "$WEFT_JOB_DIR/";
  ArtifactGlob glob{.excludes = text.starts_with('!')};
  text.remove_prefix(glob.excludes ? 1 : 0);
  glob.in_job_folder_only = text.starts_with(kJobFolder);
  glob.pattern = text.substr(glob.in_job_folder_only ? kJobFolder.size() : 0);
  return glob;
}

// A file that is written twice within one tick of its file system's clock would seem unchanged.
void await_next_tick(Time changed) {
  const Duration tick(changed.time_since_epoch().count() % 1000 == 0 ? 1000 : 20);
  std::this_thread::sleep_for(std::min(tick, changed + tick - wall_clock()));
}

std::string some_of(const std::vector<std::string>& paths) {
  return quote(paths.front()) + (paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "");
}

}  // namespace

ArtifactChoice::ArtifactChoice(std::vector<std::string> globs, fs::path job_folder, fs::path source)
    : globs_(std::move(globs)), job_folder_(std::move(job_folder)), source_(std::move(source)) {
  Time newest{};
  for (const auto& text : globs_) {
    const ArtifactGlob glob = read_artifact_glob(text);
    if (glob.excludes || glob.in_job_folder_only) continue;
    for (const auto& path : find_files(source_, glob.pattern).files) {
      newest = std::max(newest, changed_before_[path] = changed_at(source_ / path));
    }
  }
  await_next_tick(newest);
}

std::vector<std::string> ArtifactChoice::leftovers(const std::map<std::string, fs::path>& chosen) const {
  std::set<std::string> old;
  for (const auto& [path, changed] : changed_before_) {
    const auto found = chosen.find(path);
    if (found != chosen.end() && found->second == source_ / path && changed_at(found->second) == changed)
      old.insert(path);
  }
  if (old.empty()) return {};
  for (const auto& path : tracked_files(source_)) old.erase(path);
  return {old.begin(), old.end()};
}

ArtifactChoice::Result ArtifactChoice::choose() const {
  Result result;
  std::map<std::string, fs::path> chosen;
  std::map<std::string, std::string> skipped;
  for (const auto& text : globs_) {
    const ArtifactGlob glob = read_artifact_glob(text);
    std::vector<fs::path> roots;
    // The job may have put a link in its folder's place.
    if (!fs::is_symlink(job_folder_)) roots.push_back(job_folder_);
    if (!glob.in_job_folder_only) roots.push_back(source_);
    bool matched = false;
    for (const auto& root : roots) {
      const Globbed found = matched ? Globbed() : find_files(root, glob.pattern);
      if (glob.excludes) {
        for (const auto& path : found.files) chosen.erase(path);
        for (const auto& [path, reason] : found.skipped) skipped.erase(path);
      } else {
        for (const auto& path : found.files) chosen.emplace(path, root / path);
        skipped.insert(found.skipped.begin(), found.skipped.end());
        matched = matched || !found.files.empty();
      }
    }
    if (matched || glob.excludes) continue;
    result.gaps.push_back(fmt::format("the artifact glob {} matches no file{}", quote(text),
                                      glob.in_job_folder_only ? "" : " in WEFT_JOB_DIR or the source directory"));
  }
  for (const auto& [path, reason] : skipped) {
    if (result.gaps.size() < 20) result.gaps.push_back(fmt::format("{} is not kept: {}", quote(path), reason));
  }
  // The search stops at this number, so it counts before anything is left out.
  if (chosen.size() > kMostArtifacts) {
    throw InputError(fmt::format("a job may keep {} files; put them in an archive", kMostArtifacts));
  }

  std::vector<std::string> named;
  std::vector<std::string> left_out;
  for (const auto& path : leftovers(chosen)) (std::ranges::count(globs_, path) > 0 ? named : left_out).push_back(path);
  for (const auto& path : left_out) chosen.erase(path);
  if (!named.empty()) result.warnings.push_back("kept, though unchanged from before the job: " + some_of(named));
  if (!left_out.empty()) {
    result.warnings.push_back(
        fmt::format("not kept, as unchanged from before the job and not in git: {}; to keep such "
                    "a file, copy it into WEFT_JOB_DIR",
                    some_of(left_out)));
  }
  for (const auto& [path, file] : chosen) {
    check_artifact_path(path);
    result.files.push_back({path, file});
  }
  return result;
}

}  // namespace weft::client::agent
