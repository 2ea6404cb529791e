#include "daemon/store/store.hpp"

#include <fmt/format.h>

#include "common/error.hpp"

namespace weft::embedded {
#define WEFT_MIGRATION(number) std::string_view migration_##number();
#include "migrations.inc"
#undef WEFT_MIGRATION
}  // namespace weft::embedded

namespace weft::daemon {
namespace {

std::map<int64_t, std::string_view> all_migrations() {
  std::map<int64_t, std::string_view> migrations;
#define WEFT_MIGRATION(number) migrations[number] = embedded::migration_##number();
#include "migrations.inc"
#undef WEFT_MIGRATION
  return migrations;
}

}  // namespace

bool Store::has_current_format(Database& database, const fs::path& file) {
  const int64_t version = database.integer("PRAGMA user_version");
  const int64_t newest = all_migrations().rbegin()->first;
  if (version <= newest) return version == newest;
  throw InputError(fmt::format("{} has format {}, and this weftd reads up to {}; run a newer weftd on it",
                               file.string(), version, newest));
}

Store::Store(const fs::path& file) : file_(file), writer_(std::make_unique<Database>(file, true)) {
  const bool current = has_current_format(*writer_, file);
  writer_->run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608");
  if (current) return;
  write([&](Database& database) {
    const int64_t version = database.integer("PRAGMA user_version");
    for (const auto& [number, sql] : all_migrations()) {
      if (number > version) database.run_script(fmt::format("{}\nPRAGMA user_version = {};", sql, number));
    }
  });
}

Store::Faults Store::faults() {
  const std::lock_guard lock(faults_mutex_);
  return faults_;
}

void Store::note_corruption(const Database& database) {
  if (!database.is_corrupt()) return;
  const std::lock_guard lock(faults_mutex_);
  faults_.corruption = "a page of the database is damaged";
}

void Store::note_write(std::string failure) {
  const std::lock_guard lock(faults_mutex_);
  faults_.write = std::move(failure);
}

void Store::try_writing() {
  write([](Database& database) {
    database.run_script(fmt::format("PRAGMA user_version = {}", database.integer("PRAGMA user_version")));
  });
}

void Store::write(const std::function<void(Database&)>& change, Sync sync) {
  const std::lock_guard lock(write_mutex_);
  try {
    transact(change, sync);
    note_write("");
  } catch (const StoreError& error) {
    note_corruption(*writer_);
    note_write(error.what());
    throw;
  }
}

void Store::transact(const std::function<void(Database&)>& change, Sync sync) {
  if (sync != sync_)
    writer_->run_script(sync == Sync::now ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
  sync_ = sync;
  writer_->run("BEGIN IMMEDIATE");
  try {
    change(*writer_);
    writer_->run("COMMIT");
  } catch (...) {
    // After a full disk SQLite may have rolled back already.
    if (writer_->in_transaction()) writer_->run("ROLLBACK");
    throw;
  }
}

std::shared_ptr<Database> Store::read() {
  std::unique_ptr<Database> reader;
  {
    const std::lock_guard lock(readers_mutex_);
    if (!idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  if (!reader) reader = std::make_unique<Database>(file_, false);
  reader->run("BEGIN");
  return {reader.release(), [this](Database* returned) {
            std::unique_ptr<Database> owned(returned);
            note_corruption(*owned);
            try {
              if (owned->in_transaction()) owned->run("ROLLBACK");
            } catch (const StoreError&) {
              return;  // a connection in doubt is closed, not reused
            }
            const std::lock_guard lock(readers_mutex_);
            idle_readers_.push_back(std::move(owned));
          }};
}

void copy_database(const fs::path& from, const fs::path& to) { Database(from, true).run("VACUUM INTO ?", to.string()); }

}  // namespace weft::daemon
