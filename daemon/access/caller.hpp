#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::daemon {

/// What a route asks of its caller. read, submit and admin each include those before them.
enum class Scope {
  anyone,  ///< the route checks for itself, or reveals nothing
  read,
  submit,
  admin,
  agent,  ///< a session's token, which is good for nothing else
};

/// Stands between the name of a token and that of a browser which was signed in with it.
constexpr const char* kBrowserMark = ":browser-";

/// Who sent a request, as far as it was verified.
struct Caller {
  Scope scope = Scope::anyone;
  std::string name;
  /// For scope submit: where it may act. "*" is any repository, and any pool that is not local.
  std::vector<std::string> repositories;
  std::vector<std::string> pools;
  /// For scope agent. After a restore the id may be another session's, and the key never is.
  int64_t session = 0;
  std::string session_key;
  /// From a workflow's OIDC token; empty otherwise.
  std::string workflow_repository;
  std::string workflow_actor;
  std::string workflow_event;
  std::string workflow_ref;
  bool workflow_is_public = false;  ///< its repository
};

}  // namespace weft::daemon
