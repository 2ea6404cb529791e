#pragma once

#include <set>

#include "common/files.hpp"
#include "common/revision.hpp"

/// What git knows of a folder.
namespace weft::client {

/// Nothing outside a checkout, before its first commit, or without git.
std::optional<Revision> read_revision(const fs::path& folder);

/// Relative to the folder, with those of submodules.
std::set<std::string> tracked_files(const fs::path& folder);

}  // namespace weft::client
