#include "daemon/store/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cstring>
#include <utility>

namespace weft::daemon {

Rows::Rows(Rows&& other) noexcept
    : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)), in_use_(other.in_use_) {}

Rows::~Rows() {
  if (statement_ == nullptr) return;
  if (in_use_ == nullptr) {
    sqlite3_finalize(statement_);
    return;
  }
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
  *in_use_ = false;
}

bool Rows::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.throw_failure();
  return result == SQLITE_ROW;
}

int Rows::position_of(const char* column) const {
  const int count = sqlite3_column_count(statement_);
  for (int step = 0; step < count; ++step) {
    if (std::strcmp(sqlite3_column_name(statement_, last_position_), column) == 0) return last_position_;
    last_position_ = (last_position_ + 1) % count;
  }
  throw std::logic_error(fmt::format("no column {} in: {}", column, sqlite3_sql(statement_)));
}

void Rows::throw_damaged(const char* column, const std::exception& error) const {
  throw DamagedStore(fmt::format("the stored `{}` cannot be read, in the row with {} {}: {}", column,
                                 sqlite3_column_name(statement_, 0), text(sqlite3_column_name(statement_, 0)),
                                 error.what()));
}

bool Rows::is_null(const char* column) const {
  return sqlite3_column_type(statement_, position_of(column)) == SQLITE_NULL;
}

int64_t Rows::integer(const char* column) const { return sqlite3_column_int64(statement_, position_of(column)); }
int64_t Rows::only_integer() const { return sqlite3_column_int64(statement_, 0); }
double Rows::real(const char* column) const { return sqlite3_column_double(statement_, position_of(column)); }

std::string Rows::text(const char* column) const {
  const int position = position_of(column);
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_, position));
  return bytes == nullptr ? std::string() : std::string(bytes, sqlite3_column_bytes(statement_, position));
}

std::optional<int64_t> Rows::optional_integer(const char* column) const {
  return is_null(column) ? std::nullopt : std::optional(integer(column));
}

std::optional<double> Rows::optional_real(const char* column) const {
  return is_null(column) ? std::nullopt : std::optional(real(column));
}

std::optional<Time> Rows::time(const char* column) const {
  return is_null(column) ? std::nullopt : std::optional(Time(Duration(integer(column))));
}

State Rows::state(const char* column) const {
  try {
    return parse_state(text(column));
  } catch (const InputError& error) {
    throw_damaged(column, error);
  }
}

std::optional<Cause> Rows::cause(const char* column) const {
  try {
    return is_null(column) ? std::nullopt : std::optional(parse_cause(text(column)));
  } catch (const InputError& error) {
    throw_damaged(column, error);
  }
}

Json Rows::json(const char* column) const {
  try {
    return is_null(column) ? Json() : Json::parse(text(column));
  } catch (const Json::exception& error) {
    throw_damaged(column, error);
  }
}

void Rows::bind(int position, int64_t value) { sqlite3_bind_int64(statement_, position, value); }
void Rows::bind(int position, double value) { sqlite3_bind_double(statement_, position, value); }
void Rows::bind(int position, std::nullopt_t) { sqlite3_bind_null(statement_, position); }

void Rows::bind(int position, std::string_view value) {
  sqlite3_bind_text64(statement_, position, value.empty() ? "" : value.data(), value.size(), SQLITE_TRANSIENT,
                      SQLITE_UTF8);
}

Database::Database(const fs::path& file, bool writable) {
  const int flags =
      SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY);
  if (sqlite3_open_v2(file.c_str(), &connection_, flags, nullptr) != SQLITE_OK) {
    const std::string reason = sqlite3_errmsg(connection_);
    sqlite3_close(connection_);
    throw StoreError(fmt::format("cannot open {}: {}", file.string(), reason));
  }
  sqlite3_busy_timeout(connection_, 10'000);
}

Database::~Database() {
  for (const auto& [sql, cached] : cache_) sqlite3_finalize(cached.statement);
  sqlite3_close(connection_);
}

void Database::throw_failure() {
  const std::string message = fmt::format("the database failed: {}", sqlite3_errmsg(connection_));
  const int code = sqlite3_errcode(connection_);
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) corrupt_ = true;
  // Our statements are fixed, so a plain error comes from what they read, such as malformed JSON.
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) throw DamagedStore(message);
  throw StoreError(message);
}

Rows Database::prepare(std::string_view sql) {
  const auto found = cache_.find(sql);
  if (found != cache_.end() && !found->second.in_use) {
    found->second.in_use = true;
    return {*this, found->second.statement, &found->second.in_use};
  }
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(connection_, sql.data(), static_cast<int>(sql.size()), &statement, nullptr) != SQLITE_OK) {
    throw_failure();
  }
  if (found != cache_.end()) return {*this, statement, nullptr};
  return {*this, statement, &cache_.emplace(sql, Cached{statement, true}).first->second.in_use};
}

void Database::run_script(const std::string& sql) {
  if (sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw_failure();
}

int64_t Database::last_id() const { return sqlite3_last_insert_rowid(connection_); }
int64_t Database::changes() const { return sqlite3_changes64(connection_); }
bool Database::in_transaction() const { return sqlite3_get_autocommit(connection_) == 0; }

}  // namespace weft::daemon
