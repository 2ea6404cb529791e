#pragma once

#include "daemon/config/config.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/import/past_runs.hpp"
#include "daemon/store/store.hpp"

namespace weft::daemon {

/// An import changed.
inline const std::string kImportsTopic = "imports";

/// Orders to import, with their tokens. They outlive the daemon, and the importer takes them from the store.
class ImportOrders {
 public:
  ImportOrders(const Config& config, fs::path data, Store& store, Changes& changes)
      : config_(config), data_(std::move(data)), store_(store), changes_(changes) {}

  /// Takes provider, subject and options, and returns the id. Throws InputError.
  int64_t place(ImportRecord order, const std::string& token);
  void stop(int64_t id);
  /// Also removes the token that came with the order, unless the import goes on.
  void set_state(int64_t id, ImportState state, const std::string& message);

  /// The provider's settings: with the order's own token, else a configured one, else none.
  Json access_for(const ImportRecord& order) const;

 private:
  fs::path token_file(int64_t id) const;

  const Config& config_;
  fs::path data_;
  Store& store_;
  Changes& changes_;
};

}  // namespace weft::daemon
