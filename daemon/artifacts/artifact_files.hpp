#pragma once

#include "common/artifact.hpp"
#include "daemon/base/file_digests.hpp"
#include "daemon/base/ids.hpp"

namespace weft::daemon {

/// Where artifacts' bytes are, and whether they are still what was listed. An empty artifact has no file.
class ArtifactFiles {
 public:
  explicit ArtifactFiles(fs::path folder) : folder_(std::move(folder)) {}

  const fs::path& top() const { return folder_; }
  fs::path folder_of(AttemptKey key) const;
  fs::path file(AttemptKey key, const std::string& path) const;

  /// By its size and what an earlier reading found, or by its digest, which may have to read the file.
  enum class Depth { size, digest };
  /// What is wrong with it, such as "is missing"; empty for a whole one.
  std::string damage(AttemptKey key, const Artifact& artifact, Depth depth);
  /// Throws Refusal unless it has its digest.
  fs::path whole_file(AttemptKey key, const Artifact& artifact);
  /// For a file that was digested as it arrived.
  void mark_whole(AttemptKey key, const Artifact& artifact);

  /// Gives another attempt the same files, as hard links. Throws unless all are whole.
  void share(AttemptKey from, AttemptKey to, const std::vector<Artifact>& artifacts);

  void remove(AttemptKey key) const;
  int64_t bytes_on_disk(AttemptKey key) const;

 private:
  fs::path folder_;
  FileDigests digests_;
};

}  // namespace weft::daemon
