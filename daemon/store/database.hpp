#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/states.hpp"
#include "common/units.hpp"
#include "common/work.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace weft::daemon {

/// SQLite cannot do its work for now, most often for a full disk.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What is stored cannot be read. It is no caller's fault, and trying again does not help.
class DamagedStore : public StoreError {
 public:
  using StoreError::StoreError;
};

class Database;

/// A running statement. `while (rows.next())` walks it. Columns go by name, and are found fastest in their order.
class Rows {
 public:
  Rows(Database& database, sqlite3_stmt* statement, bool* in_use)
      : database_(database), statement_(statement), in_use_(in_use) {}
  Rows(Rows&& other) noexcept;
  ~Rows();

  bool next();

  /// What `read` makes of each row.
  template <typename Read>
  auto all(const Read& read) {
    std::vector<decltype(read(*this))> records;
    while (next()) records.push_back(read(*this));
    return records;
  }

  template <typename Read>
  auto first(const Read& read) {
    return next() ? std::optional(read(*this)) : std::nullopt;
  }

  bool is_null(const char* column) const;
  int64_t integer(const char* column) const;
  int64_t only_integer() const;
  bool boolean(const char* column) const { return integer(column) != 0; }
  double real(const char* column) const;
  std::string text(const char* column) const;
  std::optional<int64_t> optional_integer(const char* column) const;
  std::optional<double> optional_real(const char* column) const;
  std::optional<Time> time(const char* column) const;

  /// The rest throw DamagedStore for what they cannot read.
  State state(const char* column) const;
  std::optional<Cause> cause(const char* column) const;
  Json json(const char* column) const;
  Values values(const char* column) const { return decoded(column, values_from_json); }

  template <typename Element>
  std::vector<Element> list(const char* column) const {
    return decoded(column, [](const Json& array) { return array.get<std::vector<Element>>(); });
  }

  template <typename Decode>
  std::invoke_result_t<Decode, const Json&> decoded(const char* column, const Decode& decode) const {
    const Json stored = json(column);
    try {
      return decode(stored);
    } catch (const std::exception& error) {
      throw_damaged(column, error);
    }
  }

  void bind(int position, int64_t value);
  void bind(int position, double value);
  void bind(int position, std::string_view value);
  void bind(int position, std::nullopt_t);
  void bind(int position, int value) { bind(position, int64_t{value}); }
  void bind(int position, bool value) { bind(position, int64_t{value}); }
  void bind(int position, size_t value) { bind(position, static_cast<int64_t>(value)); }
  void bind(int position, const char* value) { bind(position, std::string_view(value)); }
  void bind(int position, const std::string& value) { bind(position, std::string_view(value)); }
  void bind(int position, Time value) { bind(position, int64_t{value.time_since_epoch().count()}); }
  template <typename T>
  void bind(int position, const std::optional<T>& value) {
    value ? bind(position, *value) : bind(position, std::nullopt);
  }

 private:
  int position_of(const char* column) const;
  [[noreturn]] void throw_damaged(const char* column, const std::exception& error) const;

  Database& database_;
  sqlite3_stmt* statement_;
  mutable int last_position_ = 0;
  bool* in_use_;  // null for a statement that is not cached
};

/// One connection, for one thread at a time. Statements are prepared once; values go in through `?`, never as text.
class Database {
 public:
  Database(const fs::path& file, bool writable);
  Database(const Database&) = delete;
  ~Database();

  template <typename... Arguments>
  Rows query(std::string_view sql, const Arguments&... arguments) {
    Rows rows = prepare(sql);
    [[maybe_unused]] int position = 0;
    (rows.bind(++position, arguments), ...);
    return rows;
  }

  template <typename... Arguments>
  void run(std::string_view sql, const Arguments&... arguments) {
    query(sql, arguments...).next();
  }

  /// The first column of the first row, or 0 without one.
  template <typename... Arguments>
  int64_t integer(std::string_view sql, const Arguments&... arguments) {
    Rows rows = query(sql, arguments...);
    return rows.next() ? rows.only_integer() : 0;
  }

  void run_script(const std::string& sql);
  int64_t last_id() const;
  int64_t changes() const;
  bool in_transaction() const;
  /// Whether any statement has come upon a damaged page.
  bool is_corrupt() const { return corrupt_; }

 private:
  friend class Rows;
  struct Cached {
    sqlite3_stmt* statement = nullptr;
    bool in_use = false;
  };

  Rows prepare(std::string_view sql);
  [[noreturn]] void throw_failure();

  sqlite3* connection_ = nullptr;
  bool corrupt_ = false;
  std::map<std::string, Cached, std::less<>> cache_;
};

}  // namespace weft::daemon
