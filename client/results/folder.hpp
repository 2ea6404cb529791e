#pragma once

#include <map>
#include <string>

#include "client/results/record.hpp"

/// The files of a results folder. A fork may have made them, so no link is followed and every size has a limit.
namespace weft::client::results {

/// The folders of one job's results.
using Places = std::map<Stamp, fs::path>;

/// By job. It looks a few levels down, since a provider downloads each artifact into a folder of its own.
std::map<std::string, Places> find_results(const fs::path& folder);

/// Whether it is a regular file or a folder itself, and no link to one.
bool is_plain_file(const fs::path& path);
bool is_plain_folder(const fs::path& path);

/// Its size and digest.
Artifact describe_file(const fs::path& file, const std::string& listed_as);

/// Throws InputError unless the folder holds the files that the record lists, and no further artifact.
void check_files(const fs::path& place, const Record& record);

}  // namespace weft::client::results
