#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/agent/glob.hpp"
#include "common/units.hpp"

namespace weft::client::agent {

struct KeptFile {
  std::string path;  ///< as it is listed
  fs::path file;
};

/// Which files are a job's artifacts. A glob is matched in the job's folder and, if it finds nothing there, in the
/// source folder, where the job may have been preceded by other builds. One that starts with `!` takes files out again.
class ArtifactChoice {
 public:
  struct Result {
    std::vector<KeptFile> files;
    /// What matches nothing or cannot be kept, which is no news of a job that failed.
    std::vector<std::string> gaps;
    /// About files from before the job.
    std::vector<std::string> warnings;
  };

  /// Before the job starts: notes what the globs match in the source folder already.
  ArtifactChoice(std::vector<std::string> globs, fs::path job_folder, fs::path source);

  /// After it. Throws InputError where a name cannot be kept or there are too many.
  Result choose() const;

 private:
  /// The files that were there before the job, are as they were, and are not in git.
  std::vector<std::string> leftovers(const std::map<std::string, fs::path>& chosen) const;

  std::vector<std::string> globs_;
  fs::path job_folder_;
  fs::path source_;
  std::map<std::string, Time> changed_before_;
};

}  // namespace weft::client::agent
