#pragma once

#include <vector>

#include "daemon/store/database.hpp"

namespace weft::daemon {

/// A named token. Its text is not stored, only a digest.
struct TokenRecord {
  std::string name;
  std::string scope;
  std::vector<std::string> repositories;
  std::vector<std::string> pools;
  Time created_at{};
  std::optional<Time> expires_at;
};

/// False where the name is taken.
bool insert_token(Database& database, const TokenRecord& token, const std::string& digest);
/// With the browsers that were signed in with it. False where there is none.
bool delete_token(Database& database, const std::string& name);

/// These leave out what has expired.
std::optional<TokenRecord> token_with_digest(Database& database, const std::string& digest);
std::optional<TokenRecord> token_named(Database& database, const std::string& name);
std::vector<TokenRecord> list_tokens(Database& database);

}  // namespace weft::daemon
