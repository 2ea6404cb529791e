#include "daemon/store/tokens.hpp"

namespace weft::daemon {
namespace {

const std::string kLiveTokens = "SELECT * FROM tokens WHERE coalesce(expires_at > ?, 1) ";

TokenRecord read_token(const Rows& row) {
  return {.name = row.text("name"),
          .scope = row.text("scope"),
          .repositories = row.list<std::string>("repositories"),
          .pools = row.list<std::string>("pools"),
          .created_at = *row.time("created_at"),
          .expires_at = row.time("expires_at")};
}

}  // namespace

bool insert_token(Database& database, const TokenRecord& token, const std::string& digest) {
  database.run("DELETE FROM tokens WHERE expires_at <= ?", wall_clock());
  database.run("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", token.name, digest,
               token.scope, dump_json(token.repositories), dump_json(token.pools), token.created_at, token.expires_at);
  return database.changes() > 0;
}

bool delete_token(Database& database, const std::string& name) {
  database.run("DELETE FROM tokens WHERE name = ?1 OR instr(name, ?1 || ':') = 1", name);
  return database.changes() > 0;
}

std::optional<TokenRecord> token_with_digest(Database& database, const std::string& digest) {
  return database.query(kLiveTokens + "AND digest = ?", wall_clock(), digest).first(read_token);
}

std::optional<TokenRecord> token_named(Database& database, const std::string& name) {
  return database.query(kLiveTokens + "AND name = ?", wall_clock(), name).first(read_token);
}

std::vector<TokenRecord> list_tokens(Database& database) {
  return database.query(kLiveTokens + "ORDER BY name", wall_clock()).all(read_token);
}

}  // namespace weft::daemon
