#pragma once

#include "common/files.hpp"
#include "common/reuse.hpp"

namespace weft::client::reuse {

/// The files that `paths` names in a source, each with a digest of its bytes and mode.
struct NamedFiles {
  std::map<std::string, std::string> digests;
  std::vector<std::string> unmatched;
  std::string problem;
};

/// As they are on the disk, whether git tracks them or not.
NamedFiles files_in_folder(const fs::path& folder, const std::vector<std::string>& globs);
/// As a commit of the repository in `folder` has them. A submodule counts as its commit.
NamedFiles files_in_commit(const fs::path& folder, const std::string& commit, const std::vector<std::string>& globs);

/// A part for each file, or one for all where there are many.
Seen as_seen(const NamedFiles& files, const std::vector<std::string>& globs);

}  // namespace weft::client::reuse
