#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/store/database.hpp"

namespace weft::daemon {

/// The data folder's database: one writer, and readers that never wait for it.
class Store {
 public:
  /// Applies the missing migrations. Throws InputError, and changes nothing, where a newer weftd wrote the file.
  explicit Store(const fs::path& file);

  /// Whether a commit waits for the disk. Without, it survives a killed daemon but perhaps not a power cut.
  enum class Sync { now, later };

  /// Runs `change` in one transaction, which is undone if it throws.
  void write(const std::function<void(Database&)>& change, Sync sync = Sync::now);

  /// A read-only connection that sees one state of the data for as long as it is held.
  std::shared_ptr<Database> read();

  struct Faults {
    std::string corruption;  ///< it stays until a restart
    std::string write;       ///< of the last write, if that failed
  };
  /// Waits for nothing.
  Faults faults();
  /// A write that changes nothing, to learn whether writing works again.
  void try_writing();

  /// Throws InputError where a newer weftd wrote the file.
  static bool has_current_format(Database& database, const fs::path& file);

 private:
  void transact(const std::function<void(Database&)>& change, Sync sync);
  void note_corruption(const Database& database);
  void note_write(std::string failure);

  fs::path file_;
  std::mutex write_mutex_;
  std::unique_ptr<Database> writer_;
  Sync sync_ = Sync::now;
  std::mutex faults_mutex_;
  Faults faults_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Database>> idle_readers_;
};

/// Writes one state of a database, which a daemon may be using, to a new file.
void copy_database(const fs::path& from, const fs::path& to);

}  // namespace weft::daemon
