#pragma once

#include <functional>
#include <optional>
#include <string>

#include "daemon/access/caller.hpp"
#include "daemon/store/store.hpp"
#include "daemon/store/tokens.hpp"

namespace weft::daemon {

/// Turns a bearer token into a Caller. Only digests of named tokens are stored; the others are signed, not stored.
class Authenticator {
 public:
  /// Reads `token` and `secret` in the data folder, and writes them at the first start.
  Authenticator(const fs::path& data, Store& store);

  /// Checks a token that weft did not issue, such as a workflow's OIDC token. It may throw Refusal to say why not.
  using Verifier = std::function<std::optional<Caller>(const std::string& bearer)>;
  /// Before the server starts.
  void add_verifier(Verifier verifier);

  std::optional<Caller> identify(const std::string& bearer);
  /// Whether `identify` can do without a verifier, which may have to ask a provider.
  bool is_own_token(const std::string& bearer) const;

  /// Stores a named token and returns its text, which cannot be read again.
  std::string issue(const Caller& grant, std::optional<Time> expires_at);
  /// Browsers that were signed in with it go too. Throws Refusal.
  void revoke(const std::string& name);

  /// For one browser sign-in within a minute, as this caller.
  std::string login_code(const Caller& caller);
  std::optional<std::string> redeem(const std::string& code);
  /// Revokes the caller's token if it came from a sign-in, and says whether it did.
  bool sign_out(const Caller& caller);

  /// Lets an agent join that session, and nothing else.
  std::string launch_token(const std::string& key) const;
  std::string session_token(int64_t session, const std::string& key) const;

 private:
  std::optional<Caller> identify_agent(const std::string& bearer);
  std::string sign(const std::string& text) const;

  Store& store_;
  std::string admin_token_;
  std::string secret_;
  std::vector<Verifier> verifiers_;
  std::mutex mutex_;
  std::map<std::string, std::pair<Caller, std::chrono::steady_clock::time_point>> logins_;
};

std::string to_string(Scope scope);
/// One that a named token can have.
std::optional<Scope> parse_scope(const std::string& name);

}  // namespace weft::daemon
