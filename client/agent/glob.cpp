#include "client/agent/glob.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/artifact.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/wildcard.hpp"

namespace weft::client::agent {
namespace {

std::vector<std::string> glob_parts(std::string_view glob) {
  std::vector<std::string> parts = split(glob, '/');
  if (glob.empty() || fs::path(glob).has_root_path() || std::ranges::count(parts, "..") > 0) {
    throw InputError(fmt::format(
        "the artifact glob {} must be relative and without '..'; copy the files into WEFT_JOB_DIR", quote(glob)));
  }
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == "."; });
  while (!parts.empty() && parts.back() == "**") parts.pop_back();
  return parts;
}

class Walk {
 public:
  explicit Walk(const fs::path& root) : root_(fs::canonical(root)) {}

  void add(std::vector<std::string> parts) {
    parts_ = std::move(parts);
    visit({}, 0);
  }

  Globbed result() const { return {{files_.begin(), files_.end()}, skipped_}; }

 private:
  void visit(const fs::path& relative, size_t part, bool follow = true) {
    // One more than the limit is enough to be refused.
    if (files_.size() > kMostArtifacts) return;
    const fs::path path = root_ / relative;
    std::error_code unreadable;
    const bool link = fs::is_symlink(path, unreadable);
    if (link && !stays_inside(relative, follow || part == parts_.size())) return;
    const auto status = fs::status(path, unreadable);
    if (part == parts_.size() && fs::is_regular_file(status)) files_.insert(relative.generic_string());
    if (part == parts_.size() && fs::is_other(status)) skip(relative, "it is a pipe, a socket or a device");
    if (part == parts_.size() && fs::is_directory(status) && link && !follow)
      skip(relative, "it is a link to a folder");
    if (!fs::is_directory(status) || (link && !follow)) return;
    const bool any_depth = part < parts_.size() && parts_[part] == "**";
    if (any_depth) visit(relative, part + 1);
    const fs::directory_iterator entries(path, unreadable);
    if (unreadable && part == parts_.size()) skip(relative, unreadable.message());
    for (const auto& entry : entries) {
      const std::string name = entry.path().filename().string();
      if (part == parts_.size() || (any_depth && !name.starts_with('.'))) {
        visit(relative / name, part, false);
      } else if (!any_depth && (name == parts_[part] || name_matches(parts_[part], name))) {
        visit(relative / name, part + 1);
      }
    }
  }

  void skip(const fs::path& relative, const std::string& reason) {
    skipped_.emplace(relative.generic_string(), reason);
  }

  bool stays_inside(const fs::path& relative, bool report) {
    std::error_code dangling;
    const fs::path target = fs::canonical(root_ / relative, dangling);
    if (dangling && report) skip(relative, "it is a link to nothing");
    if (dangling) return false;
    const bool inside = std::mismatch(root_.begin(), root_.end(), target.begin(), target.end()).first == root_.end();
    if (!inside && report) skip(relative, "it is a link that leaves its folder");
    return inside;
  }

  fs::path root_;
  std::vector<std::string> parts_;
  std::set<std::string> files_;
  std::map<std::string, std::string> skipped_;
};

}  // namespace

Globbed find_files(const fs::path& root, std::string_view glob) {
  if (!fs::is_directory(root)) return {};
  Walk walk(root);
  for (const auto& alternative : glob_alternatives(glob)) walk.add(glob_parts(alternative));
  return walk.result();
}

}  // namespace weft::client::agent
