#include "daemon/artifacts/artifact_files.hpp"

#include <fmt/format.h>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "daemon/base/open_file.hpp"
#include "daemon/base/refusal.hpp"

namespace weft::daemon {

fs::path ArtifactFiles::folder_of(AttemptKey key) const {
  return folder_ / fmt::format("{}/{}-{}", key.job / 1000, key.job, key.attempt);
}

fs::path ArtifactFiles::file(AttemptKey key, const std::string& path) const {
  return folder_of(key) / sha256_hex(path);
}

std::string ArtifactFiles::damage(AttemptKey key, const Artifact& artifact, Depth depth) {
  if (artifact.size == 0) return "";
  const fs::path path = file(key, artifact.path);
  try {
    const auto size = static_cast<int64_t>(fs::file_size(path));
    if (size != artifact.size) return fmt::format("has {} bytes, and should have {}", size, artifact.size);
    const std::string hex = depth == Depth::digest ? digests_.of(path) : digests_.known(path).value_or(artifact.sha256);
    return hex == artifact.sha256 ? "" : "does not have its digest";
  } catch (const std::system_error& error) {
    // Having no descriptor to look with says nothing about the file.
    if (error.code() == std::errc::too_many_files_open) throw;
    if (error.code() == std::errc::no_such_file_or_directory) return "is missing";
    return "cannot be read: " + error.code().message();
  }
}

fs::path ArtifactFiles::whole_file(AttemptKey key, const Artifact& artifact) {
  const std::string found = damage(key, artifact, Depth::digest);
  if (found.empty()) return file(key, artifact.path);
  throw Refusal(Refusal::Why::damaged,
                fmt::format("in the daemon's data folder, the artifact {} of job {} {}; rerun that job, which made it",
                            quote(artifact.path), key.job, found));
}

void ArtifactFiles::mark_whole(AttemptKey key, const Artifact& artifact) {
  digests_.remember(file(key, artifact.path), artifact.sha256);
}

void ArtifactFiles::share(AttemptKey from, AttemptKey to, const std::vector<Artifact>& artifacts) {
  remove(to);
  for (const Artifact& artifact : artifacts) {
    if (artifact.size == 0) continue;
    fs::create_directories(folder_of(to));
    fs::create_hard_link(whole_file(from, artifact), file(to, artifact.path));
  }
  if (fs::exists(folder_of(to))) sync_folders(folder_of(to), folder_);
}

void ArtifactFiles::remove(AttemptKey key) const { fs::remove_all(folder_of(key)); }

int64_t ArtifactFiles::bytes_on_disk(AttemptKey key) const { return bytes_in_folder(folder_of(key)); }

}  // namespace weft::daemon
