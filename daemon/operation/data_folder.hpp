#pragma once

#include <string>

#include "common/files.hpp"

namespace weft::daemon {

constexpr const char* kDatabaseFile = "weft.db";

/// WEFT_HOME, else $XDG_STATE_HOME/weft, else ~/.local/state/weft: where the client looks for its own daemon.
fs::path default_data_folder();

/// Throws InputError unless it has a database.
void require_data_folder(const fs::path& path);

/// Keeps retention and those who read a data folder through apart, across processes.
class FilesHold {
 public:
  /// `reading` waits for its turn, and is shared. `removing` does not wait.
  enum class For { reading, removing };

  FilesHold(const fs::path& data, For purpose);
  FilesHold(const FilesHold&) = delete;
  ~FilesHold();

  bool held() const { return held_; }

 private:
  int descriptor_;
  bool held_;
};

/// Holds a data folder for this process alone. The kernel lets go of it however the process ends.
class DataFolder {
 public:
  /// Makes the folder if it is missing. Throws InputError where another daemon holds it.
  explicit DataFolder(const fs::path& path);
  DataFolder(const DataFolder&) = delete;
  ~DataFolder();

  const fs::path& path() const { return path_; }
  /// Tells clients and local agents where the daemon listens.
  void publish(const std::string& url, const fs::path& certificate);

 private:
  fs::path path_;
  int lock_ = -1;
  bool published_ = false;
};

}  // namespace weft::daemon
