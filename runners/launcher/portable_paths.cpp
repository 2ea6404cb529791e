#include "runners/launcher/portable_paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace weft::launcher {
namespace {

constexpr int kMostLinksOfOneName = 50;

// What follows the folder in the path, with its leading separator.
std::optional<std::string> rest_below(const std::string& path, const std::vector<fs::path>& spellings) {
  for (const auto& folder : spellings) {
    if (is_below(path, folder)) return path.substr(folder.string().size());
  }
  return std::nullopt;
}

// A link is never changed, since another compile may be reading through it. One that is taken gets a number.
std::string link_to(const fs::path& target, const fs::path& link) {
  for (int number = 1; number <= kMostLinksOfOneName; ++number) {
    const std::string name = number == 1 ? link.string() : fmt::format("{}-{}", link.string(), number);
    std::error_code taken;
    if (fs::read_symlink(name, taken) == target) return name;
    fs::create_directory_symlink(target, name, taken);
    if (fs::read_symlink(name, taken) == target) return name;
  }
  return target.string();
}

// The isolated environment of pip, build or uv that holds the path. Each has a random name.
std::optional<fs::path> python_build_environment(const fs::path& path) {
  fs::path folder;
  for (const auto& part : path) {
    const std::string name = part.string();
    const bool of_uv = name.starts_with(".tmp") && folder.filename().string().starts_with("builds-v");
    folder /= part;
    if (of_uv || name.starts_with("pip-build-env-") || name.starts_with("build-env-")) return folder;
  }
  return std::nullopt;
}

// As mktemp, Python's tempfile, pip, build and uv name them. They are soon removed, so a link there does no harm.
bool is_in_scratch_folder(const fs::path& directory) {
  return std::ranges::any_of(directory, [](const fs::path& part) {
    const std::string name = part.string();
    const bool is_random = name.starts_with("tmp") && name.size() >= 11;
    return is_random || name.starts_with("pip-") || name.starts_with("build-via-sdist-") || name.starts_with(".tmp");
  });
}

// A conda build has its sources, compilers and libraries in one folder, whose name has the time in it.
fs::path conda_build_folder() {
  std::error_code missing;
  if (!environment("CONDA_BUILD")) return {};
  return fs::canonical(environment("BUILD_PREFIX").value_or(""), missing).parent_path();
}

}  // namespace

bool is_below(const fs::path& path, const fs::path& folder) {
  const std::string text = path.generic_string();
  const std::string start = folder.generic_string();
  return !start.empty() && text.starts_with(start) && (text.size() == start.size() || text[start.size()] == '/');
}

PortablePaths::PortablePaths(fs::path base) : base_(std::move(base)) {}

PortablePaths::PortablePaths(const fs::path& session, const fs::path& source, fs::path links)
    : session_{session, fs::weakly_canonical(session)},
      source_{source, fs::weakly_canonical(source)},
      links_(std::move(links)) {
  if (const fs::path conda = conda_build_folder(); is_below(directory_, conda)) {
    base_ = conda;
    session_ = source_ = {};
  } else if (is_below(directory_, session_.back())) {
    base_ = session_.back();
  } else if (is_below(directory_, source_.back())) {
    base_ = source_.back();
  } else {
    base_ = directory_;
    // A folder that outlasts the job must not name the session's in its dependency files.
    if (!is_in_scratch_folder(directory_)) session_ = source_ = {};
  }
}

std::string PortablePaths::into_session(const std::string& path) const {
  const fs::path& session = session_.back();
  if (!is_below(path, links_)) {
    if (const auto folder = python_build_environment(path); folder && !is_below(directory_, *folder))
      return link_to(*folder, links_ / "python") + path.substr(folder->string().size());
  }
  if (const auto rest = rest_below(path, session_)) return session.string() + *rest;
  const auto rest = rest_below(path, source_);
  if (!rest) return path;
  // Where a checkout would be, so that both kinds of source give the same keys.
  return (base_ == source_.back() ? base_.string() : link_to(source_.back(), session / "source")) + *rest;
}

std::string PortablePaths::relative(const std::string& path) const {
  if (!fs::path(path).is_absolute()) return path;
  std::string found = path;
  if (!session_.empty()) {
    found = into_session(path);
    const bool builds_elsewhere = base_ != session_.back() && base_ != source_.back();
    if (const auto rest = rest_below(found, session_); rest && builds_elsewhere && !is_below(found, base_))
      found = link_to(session_.back(), base_ / ".weft") + *rest;
  }
  if (!is_below(found, base_) || !is_below(directory_, base_)) return found;
  const std::string shorter = fs::path(found).lexically_relative(directory_).string();
  return shorter.empty() || shorter.starts_with('-') ? found : shorter;
}

std::string PortablePaths::masked(std::string text) const {
  std::vector<fs::path> folders{base_};
  folders.insert(folders.end(), session_.begin(), session_.end());
  for (const auto& folder : folders) {
    const std::string name = folder.string();
    if (name.size() < 2) continue;
    for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;) text.replace(at, name.size(), "@");
  }
  return text;
}

std::string PortablePaths::output_name(const std::string& output) const {
  const fs::path path = masked(output);
  return (path.is_absolute() ? path.filename() : path).string();
}

}  // namespace weft::launcher
