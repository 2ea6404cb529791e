#pragma once

#include <set>

#include "common/files.hpp"
#include "common/revision.hpp"

/// What git knows of a folder.
namespace weft::client {

/// Of a file's bytes, and of whether it may be run: what git would track. Empty where it cannot be read.
std::string file_digest(const fs::path& path);

/// The top of the checkout that the folder is in. It asks no git.
std::optional<fs::path> checkout_root(const fs::path& folder);

/// What git prints when it is run in the folder; nothing where it fails.
std::optional<std::string> git_output(const fs::path& folder, std::vector<std::string> arguments);

/// Nothing outside a checkout, before its first commit, or without git.
std::optional<Revision> read_revision(const fs::path& folder);

/// Relative to the folder, with those of submodules.
std::set<std::string> tracked_files(const fs::path& folder);

}  // namespace weft::client
