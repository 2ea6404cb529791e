#pragma once

#include <string>
#include <vector>

#include "client/agent/variables.hpp"
#include "client/api/api.hpp"

/// `weft reproduce`: a daemon's job, once more on this machine.
namespace weft::client::reproduce {

struct PastJob {
  struct Need {
    int64_t job = 0;
    std::string name;
  };

  /// With the image that it really had, where that is known.
  protocol::Assignment assignment;
  /// A commit to check out, a directory that is still as the job found it, or nothing.
  Source source;
  fs::path subfolder;  ///< where in that commit it started
  std::vector<Need> needs;
  std::string untrusted_author;  ///< empty for a trusted run

  /// For one that runs in `folder`.
  agent::JobFolders folders(const fs::path& folder) const;
};

/// Says on standard error what will differ from the original. Throws InputError for a job that cannot be repeated.
PastJob read_past_job(Api& api, const Json& job);

/// Those of the job's secrets that this process does not have.
std::vector<std::string> missing_secrets(const PastJob& job);

}  // namespace weft::client::reproduce
