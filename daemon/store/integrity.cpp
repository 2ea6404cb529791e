#include "daemon/store/integrity.hpp"

#include "daemon/store/store.hpp"

namespace weft::daemon {

std::vector<std::string> page_faults(const fs::path& file) {
  std::vector<std::string> faults;
  try {
    Database database(file, false);
    for (Rows row = database.query("PRAGMA integrity_check(20)"); row.next();) {
      if (row.text("integrity_check") != "ok") faults.push_back(row.text("integrity_check"));
    }
    if (database.integer("PRAGMA user_version") == 0) faults.emplace_back("it is empty, or not weft's");
  } catch (const StoreError& error) {
    faults.emplace_back(error.what());
  }
  return faults;
}

std::unique_ptr<Database> open_for_reading(const fs::path& file, const fs::path& scratch) {
  auto database = std::make_unique<Database>(file, false);
  if (!Store::has_current_format(*database, file)) {
    fs::create_directories(scratch);
    fs::permissions(scratch, fs::perms::owner_all);
    const fs::path copy = scratch / file.filename();
    database->run("VACUUM INTO ?", copy.string());
    const Store migrated(copy);
    database = std::make_unique<Database>(copy, false);
  }
  database->run("BEGIN");
  return database;
}

std::vector<RunId> all_runs(Database& database) {
  return database.query("SELECT id FROM runs ORDER BY id").all([](const Rows& row) { return row.integer("id"); });
}

}  // namespace weft::daemon
