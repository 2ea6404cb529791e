#include "daemon/artifacts/artifact_store.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "daemon/base/open_file.hpp"
#include "daemon/store/artifacts.hpp"

namespace weft::daemon {

ArtifactStore::ArtifactStore(fs::path folder, Store& store, int64_t limit)
    : files_(std::move(folder)), store_(store), limit_(limit) {}

std::shared_ptr<ArtifactStore::Uploads> ArtifactStore::uploads(AttemptKey key) {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  auto found = uploads_.find(key);
  if (found == uploads_.end()) {
    std::erase_if(uploads_, [&](const auto& pair) { return now - pair.second->used > std::chrono::minutes(30); });
    found = uploads_.emplace(key, std::make_shared<Uploads>()).first;
    found->second->bytes = files_.bytes_on_disk(key);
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
  const fs::path file = files_.file(key, path);
  if (!attempt->files.contains(path)) {
    if (const auto listed = find(key, path)) return listed->size;
    if (attempt->files.size() >= kMostArtifacts)
      throw InputError(fmt::format("a job may keep {} files", kMostArtifacts));
    // What a stopped daemon left has no digest, so it is sent again.
    attempt->bytes -= size_on_disk(file);
    fs::remove(file);
  }
  Upload& upload = attempt->files[path];
  if (size_on_disk(file) < upload.size) {
    attempt->bytes -= upload.size;
    upload = {};
  }
  if (size - upload.size > limit_ - attempt->bytes) {
    throw InputError(fmt::format(
        "{} ({}) takes this job's artifacts past the limit of {}; keep less, or raise the limit in weftd.yml",
        quote(path), format_size(size), format_size(limit_)));
  }
  const int64_t known = upload.size - offset;
  if (known < 0 || known >= std::ssize(bytes)) return upload.size;
  bytes.remove_prefix(known);
  OpenFile(file, OpenFile::Mode::write).write_end(upload.size, {}, bytes);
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
    const bool arrived = upload.size == artifact.size && upload.digest.hex() == artifact.sha256;
    if (!arrived || !files_.damage(key, artifact, ArtifactFiles::Depth::size).empty()) {
      refused.push_back(artifact.path);
      continue;
    }
    if (artifact.size > 0) {
      OpenFile(files_.file(key, artifact.path), OpenFile::Mode::read).sync();
      files_.mark_whole(key, artifact);
    }
    whole.push_back(artifact);
  }
  if (fs::exists(files_.folder_of(key))) sync_folders(files_.folder_of(key), files_.top());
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

}  // namespace weft::daemon
