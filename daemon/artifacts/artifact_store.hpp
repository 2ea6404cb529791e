#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/artifact.hpp"
#include "common/crypto.hpp"
#include "daemon/artifacts/artifact_files.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// The files that attempts keep. One is uploaded in pieces, and is listed only once `commit` has checked it.
/// Any thread may call it, and any call may be repeated. A failure of the disk throws std::system_error.
class ArtifactStore {
 public:
  /// `limit` is for all artifacts of one attempt.
  ArtifactStore(fs::path folder, Store& store, int64_t limit);

  /// Stores what is new of a piece of a file of `size` bytes, and returns how many the file now has.
  /// Throws InputError on a bad path, or where the whole would pass the limit.
  int64_t write(AttemptKey key, const std::string& path, int64_t size, int64_t offset, std::string_view bytes);
  /// Lists those of the files whose size and digest are as stated, once they are on the disk. Returns the paths of
  /// the others, which are dropped and must be sent again.
  std::vector<std::string> commit(AttemptKey key, const std::vector<Artifact>& artifacts);

  std::optional<Artifact> find(AttemptKey key, const std::string& path);
  ArtifactFiles& files() { return files_; }

 private:
  /// The digest is kept up while pieces arrive, so that no request has to read a large file.
  struct Upload {
    int64_t size = 0;
    Sha256 digest;
  };
  struct Uploads {
    std::mutex mutex;
    std::map<std::string, Upload> files;
    int64_t bytes = 0;  ///< in the folder
    std::chrono::steady_clock::time_point used;
  };

  std::shared_ptr<Uploads> uploads(AttemptKey key);

  ArtifactFiles files_;
  Store& store_;
  int64_t limit_;
  std::mutex mutex_;
  std::map<AttemptKey, std::shared_ptr<Uploads>> uploads_;
};

}  // namespace weft::daemon
