#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace weft::launcher {

/// Spells a compile's paths so that they are the same wherever its folders are: relative, where they are under the
/// base folder, which moves as one with the working directory.
class PortablePaths {
 public:
  /// Changes no path where `base` is empty.
  explicit PortablePaths(fs::path base = {});

  /// For a job. `session` and `source` are its folders, and `links` is one in `session` that may be written to.
  /// What lies elsewhere in each job, such as pip's build environment, is reached through links with steady names.
  PortablePaths(const fs::path& session, const fs::path& source, fs::path links);

  const fs::path& base() const { return base_; }

  /// A path to the same file. It may make a link.
  std::string relative(const std::string& path) const;
  /// For keys only: the text with the base folder left out.
  std::string masked(std::string text) const;
  /// For a command's output. One in a folder that is not the job's, such as a temporary one, counts by its name alone.
  std::string output_name(const std::string& output) const;

 private:
  std::string into_session(const std::string& path) const;

  fs::path directory_ = fs::current_path();
  fs::path base_;
  /// Each as it was given, then with its links resolved.
  std::vector<fs::path> session_;
  std::vector<fs::path> source_;
  fs::path links_;
};

/// Whether the path is that folder or in it, by their spelling.
bool is_below(const fs::path& path, const fs::path& folder);

}  // namespace weft::launcher
