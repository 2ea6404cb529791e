#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/container/images.hpp"
#include "common/files.hpp"
#include "common/work.hpp"

namespace weft::supervisor {
class Rules;
}

namespace weft::client::agent {

/// What a session's jobs share on the runner. Its folder goes with it.
class Workspace {
 public:
  /// Takes the first free folder of weft-0, weft-1 and so on, so that paths are the same from run to run. It holds a
  /// file named "session-KEY", by which a pool finds what a killed agent left.
  /// A full disk throws only later, where it is reported as a job's failure.
  Workspace(const fs::path& parent, const std::string& session_key);
  Workspace(const Workspace&) = delete;
  ~Workspace();

  /// A folder of the session, made if it is missing.
  fs::path folder(const std::string& name);
  const fs::path& root() const { return root_; }

  /// Where jobs start, once it is there.
  std::optional<fs::path> source;
  std::shared_ptr<const supervisor::Rules> rules;
  container::Images images;
  /// The setup scripts that have passed on the runner itself.
  std::map<std::string, Json> setups_done;  ///< by their scripts: the packages that they installed
  /// What those scripts were given, and may have left in a file.
  std::vector<std::string> setup_secrets;

 private:
  fs::path root_;
  bool made_ = false;
  bool made_parent_ = false;
};

/// That name in the folder; with a number, where an earlier job left what cannot be removed.
fs::path unused_path(const fs::path& folder, const std::string& name);

/// Removes all it can, read-only folders too, and follows no link.
void remove_tree(const fs::path& path);

}  // namespace weft::client::agent
