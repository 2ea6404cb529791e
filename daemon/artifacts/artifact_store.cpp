#include "daemon/artifacts/artifact_store.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/base/open_file.hpp"
#include "daemon/store/artifacts.hpp"

namespace weft::daemon {

ArtifactStore::ArtifactStore(fs::path folder, Store& store, int64_t limit)
    : folder_(std::move(folder)), store_(store), limit_(limit) {
  fs::create_directories(folder_);
}

fs::path ArtifactStore::folder_of(AttemptKey key) const {
  return folder_ / fmt::format("{}/{}-{}", key.job / 1000, key.job, key.attempt);
}

fs::path ArtifactStore::file(AttemptKey key, const std::string& path) const {
  return folder_of(key) / sha256_hex(path);
}

std::shared_ptr<ArtifactStore::Uploads> ArtifactStore::uploads(AttemptKey key) {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  auto found = uploads_.find(key);
  if (found == uploads_.end()) {
    std::erase_if(uploads_, [&](const auto& pair) { return now - pair.second->used > std::chrono::minutes(30); });
    found = uploads_.emplace(key, std::make_shared<Uploads>()).first;
    found->second->bytes = bytes_on_disk(key);
  }
  found->second->used = now;
  return found->second;
}

int64_t ArtifactStore::write(AttemptKey key, const std::string& path, int64_t size, int64_t offset,
                             std::string_view bytes) {
  check_artifact_path(path);
  if (offset > size - std::ssize(bytes)) throw InputError(fmt::format("a piece of {} ends past its size", quote(path)));
  const auto attempt = uploads(key);
  const std::lock_guard lock(attempt->mutex);
  if (!attempt->files.contains(path)) {
    if (const auto listed = find(key, path)) return listed->size;
    if (attempt->files.size() >= kMostArtifacts)
      throw InputError(fmt::format("a job may keep {} files", kMostArtifacts));
    // What a stopped daemon left has no digest, so it is sent again.
    if (fs::exists(file(key, path))) {
      attempt->bytes -= static_cast<int64_t>(fs::file_size(file(key, path)));
      fs::remove(file(key, path));
    }
  }
  Upload& upload = attempt->files[path];
  if (size - upload.size > limit_ - attempt->bytes) {
    throw InputError(fmt::format(
        "{} ({}) takes this job's artifacts past the limit of {}; keep less, or raise the limit in weftd.yml",
        quote(path), format_size(size), format_size(limit_)));
  }
  const int64_t known = upload.size - offset;
  if (known < 0 || known >= std::ssize(bytes)) return upload.size;
  bytes.remove_prefix(known);
  OpenFile(file(key, path), OpenFile::Mode::write).write_end(upload.size, {}, bytes);
  upload.digest.add(bytes);
  upload.size += std::ssize(bytes);
  attempt->bytes += std::ssize(bytes);
  return upload.size;
}

std::vector<std::string> ArtifactStore::commit(AttemptKey key, const std::vector<Artifact>& artifacts) {
  const auto attempt = uploads(key);
  const std::lock_guard lock(attempt->mutex);
  std::vector<std::string> refused;
  std::vector<Artifact> whole;
  for (const auto& artifact : artifacts) {
    auto sent = attempt->files.extract(artifact.path);
    if (!sent && find(key, artifact.path)) continue;
    Upload upload = sent ? sent.mapped() : Upload();
    if (upload.size != artifact.size || upload.digest.hex() != artifact.sha256) {
      refused.push_back(artifact.path);
      continue;
    }
    if (artifact.size > 0) OpenFile(file(key, artifact.path), OpenFile::Mode::read).sync();
    whole.push_back(artifact);
  }
  if (fs::exists(folder_of(key))) sync_folders(folder_of(key), folder_);
  store_.write([&](Database& database) {
    for (const auto& artifact : whole) insert_artifact(database, key, artifact);
    if (count_artifacts(database, key) > static_cast<int64_t>(kMostArtifacts))
      throw InputError(fmt::format("a job may keep {} files", kMostArtifacts));
  });
  return refused;
}

std::optional<Artifact> ArtifactStore::find(AttemptKey key, const std::string& path) {
  return find_artifact(*store_.read(), key, path);
}

void ArtifactStore::remove_files(AttemptKey key) { fs::remove_all(folder_of(key)); }

int64_t ArtifactStore::bytes_on_disk(AttemptKey key) const {
  int64_t total = 0;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder_of(key), missing)) {
    const auto size = entry.file_size(missing);
    if (!missing) total += static_cast<int64_t>(size);
  }
  return total;
}

}  // namespace weft::daemon
