#include "client/results/folder.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::results {
namespace {

constexpr int kDeepestResult = 5;
constexpr size_t kMostNames = 500'000;

/// The files below it. Throws InputError for anything but files and folders.
std::set<std::string> plain_files_in(const fs::path& folder) {
  std::set<std::string> paths;
  if (!fs::exists(fs::symlink_status(folder))) return paths;
  if (!is_plain_folder(folder)) throw InputError(quote(folder.filename().string()) + " is no folder");
  size_t names = 0;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (++names > kMostNames) throw InputError(fmt::format("it holds more than {} names", kMostNames));
    if (is_plain_folder(entry.path())) continue;
    const std::string path = entry.path().lexically_relative(folder).generic_string();
    if (!is_plain_file(entry.path())) throw InputError(quote(path) + " is a link or a special file");
    paths.insert(path);
  }
  return paths;
}

void check_listed(const fs::path& folder, const std::vector<Artifact>& files, int64_t most_bytes) {
  int64_t left = most_bytes;
  for (const Artifact& listed : files) {
    const fs::path file = folder / listed.path;
    if (!is_plain_file(file)) throw InputError(quote(listed.path) + " is missing, or is no plain file");
    if (const auto size = static_cast<int64_t>(fs::file_size(file)); size != listed.size)
      throw InputError(fmt::format("{} has {} bytes, and should have {}", quote(listed.path), size, listed.size));
    left -= listed.size;
    if (left < 0) throw InputError("its files are past the limit of " + format_size(most_bytes));
  }
  for (const Artifact& listed : files) {
    if (describe_file(folder / listed.path, listed.path).sha256 != listed.sha256)
      throw InputError(quote(listed.path) + " does not have its digest");
  }
}

}  // namespace

std::map<std::string, Places> find_results(const fs::path& folder) try {
  std::map<std::string, Places> found;
  if (!fs::exists(folder)) return found;
  size_t names = 0;
  for (fs::recursive_directory_iterator entry(fs::canonical(folder)); entry != fs::end(entry); ++entry) {
    if (++names > kMostNames) {
      throw InputError(fmt::format("{} holds more than {} names; give a folder that holds only results",
                                   quote(folder.string()), kMostNames));
    }
    const fs::path& path = entry->path();
    const auto stamp = Stamp::from_folder_name(path.filename().string());
    if (stamp) found[path.parent_path().filename().string()].emplace(*stamp, path);
    if (stamp || entry.depth() == kDeepestResult) entry.disable_recursion_pending();
  }
  return found;
} catch (const fs::filesystem_error& error) {
  throw InputError(fmt::format("cannot read the results in {}: {}", quote(folder.string()), error.code().message()));
}

bool is_plain_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(fs::symlink_status(path, missing));
}

bool is_plain_folder(const fs::path& path) {
  std::error_code missing;
  return fs::is_directory(fs::symlink_status(path, missing));
}

Artifact describe_file(const fs::path& file, const std::string& listed_as) {
  Artifact artifact{listed_as};
  Sha256 digest;
  std::ifstream stream(file, std::ios::binary);
  for (std::string block(1 << 16, '\0'); stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0;) {
    digest.add({block.data(), static_cast<size_t>(stream.gcount())});
    artifact.size += stream.gcount();
  }
  artifact.sha256 = digest.hex();
  return artifact;
}

void check_files(const fs::path& place, const Record& record) try {
  std::set<std::string> present = plain_files_in(place / kArtifactsFolder);
  for (const Artifact& artifact : record.artifacts) {
    if (present.erase(artifact.path) > 0) continue;
    const bool hidden = ("/" + artifact.path).find("/.") != std::string::npos;
    throw InputError(fmt::format("the artifact {} is missing{}", quote(artifact.path),
                                 hidden ? "; actions/upload-artifact needs `include-hidden-files: true`" : ""));
  }
  if (!present.empty()) throw InputError(quote(*present.begin()) + " is among its artifacts, and was not listed");
  for (const Artifact& file : record.files) {
    if (file.path.find('/') != std::string::npos) throw InputError(quote(file.path) + " is no file of a result");
  }
  check_listed(place, record.files, 2 * kMostLogBytes);
  check_listed(place / kArtifactsFolder, record.artifacts, kMostArtifactBytes);
} catch (const fs::filesystem_error& error) {
  throw InputError("its files cannot be read: " + error.code().message());
}

}  // namespace weft::client::results
