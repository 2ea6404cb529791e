#pragma once

#include <optional>

#include "client/container/engine.hpp"
#include "client/reuse/named_files.hpp"
#include "matrix/plan.hpp"

/// What a submitter and an agent see of a job with `reuse`. Both see a folder by its disk, and a checkout by its
/// commit.
namespace weft::client::reuse {

/// Without planning. A spec for which this is false has no `reuse`.
bool may_reuse(const matrix::Submission& submission);

/// Fills in `seen`, for jobs that start in `source`. `folder` is the spec's.
matrix::Submission with_sightings(matrix::Submission submission, const fs::path& folder, const Source& source);

/// What a job starts with.
class JobSighting {
 public:
  JobSighting(const Work& work, const fs::path& source, bool by_commit, const std::optional<container::Image>& image);

  /// Once the job has ended: a Seen, or null where its result would stand for other files than it had.
  Json confirmed() const;

 private:
  std::vector<std::string> globs_;
  fs::path folder_;  // empty for a checkout, which only the job changes
  NamedFiles files_;
  std::string image_;
};

}  // namespace weft::client::reuse
