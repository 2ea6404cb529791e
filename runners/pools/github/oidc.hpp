#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>

#include "runners/pools/github/jwt.hpp"

namespace weft::pools {

/// The job that GitHub issued an OIDC token to.
struct WorkflowIdentity {
  std::string repository;
  std::string repository_id;
  std::string run_id;
  std::string workflow;  ///< the file's name
  std::string actor;
  std::string event;
  std::string ref;
  bool is_public = false;  ///< the repository
};

/// The token is an OIDC token, and is not good. The message says why.
class IdentityRefused : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Checks GitHub Actions' OIDC tokens. For any thread.
class OidcVerifier {
 public:
  /// `settings` as provider_settings::read_github_access gives them.
  explicit OidcVerifier(const Json& settings);

  /// Checks the issuer, signature, audience and times; whose token it is is the caller's to judge. Empty for what is
  /// no JWT. Throws IdentityRefused, or PoolError while the issuer's keys cannot be had.
  std::optional<WorkflowIdentity> verify(const std::string& bearer);

  /// Fetches the issuer's keys, and returns how many there are.
  size_t refresh_keys();
  const std::string& issuer() const { return issuer_; }

 private:
  RsaKey key_named(const std::string& id);

  std::string issuer_;
  std::string audience_;
  std::mutex mutex_;
  std::map<std::string, RsaKey> keys_;
  std::optional<std::chrono::steady_clock::time_point> fetched_at_;
  std::optional<std::chrono::steady_clock::time_point> tried_at_;
};

}  // namespace weft::pools
