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

Store::Store(const fs::path& file) : file_(file), writer_(std::make_unique<Database>(file, true)) {
  const auto migrations = all_migrations();
  const int64_t version = writer_->integer("PRAGMA user_version");
  if (version > migrations.rbegin()->first) {
    throw InputError(fmt::format("{} has format {}, and this weftd reads up to {}; run a newer weftd on it",
                                 file.string(), version, migrations.rbegin()->first));
  }
  writer_->run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608");
  if (version == migrations.rbegin()->first) return;
  write([&](Database& database) {
    for (const auto& [number, sql] : migrations) {
      if (number > version) database.run_script(fmt::format("{}\nPRAGMA user_version = {};", sql, number));
    }
  });
}

void Store::write(const std::function<void(Database&)>& change, Sync sync) {
  const std::lock_guard lock(write_mutex_);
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
