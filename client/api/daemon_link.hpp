#pragma once

#include <chrono>
#include <optional>

#include "client/http/client.hpp"

namespace weft::client {

/// Something other than the daemon answered, such as a proxy in front of it. Trying again may help.
class ProxyError : public http::TransportError {
 public:
  ProxyError(int status, const std::string& message) : TransportError(message), status_(status) {}
  /// A gateway that lost the daemon's reply has passed the request on.
  bool may_have_arrived() const { return status_ >= 500 && status_ != 503; }

 private:
  int status_;
};

/// How long others' answers are borne before the address is taken to be wrong: 12 s, or WEFT_PATIENCE if that is less.
Duration patience_with_strangers();

/// WEFT_PATIENCE, if it is set.
std::optional<Duration> chosen_patience();

/// A connection on which only the daemon's own replies count. It knows them by their header `Weft-Daemon`, and those of
/// version 0.1.0, which lacks it, by their form.
class DaemonLink {
 public:
  explicit DaemonLink(http::Url url) : client_(std::move(url)) {}

  /// Returns the daemon's reply, of any status; no other reaches the request's sink. Throws as http::Client does, and
  /// ProxyError for another's reply. That becomes a plain UnreachableError where asking on cannot help: nothing but
  /// another server's pages has come from the address, or a proxy keeps refusing a large body.
  http::Response send(http::Request request);

  /// Takes over what another link has learnt of the same daemon.
  void learn_from(const DaemonLink& other) { daemon_ = other.daemon_; }

  http::Client& client() { return client_; }
  /// Without a trailing slash.
  std::string url() const { return client_.url().origin() + client_.url().target; }

 private:
  enum class Daemon { unheard, unmarked, marked };

  void require_daemon(const http::Response& head, const http::Request& request);
  [[noreturn]] void reject(const http::Response& head, size_t body_bytes);

  http::Client client_;
  Daemon daemon_ = Daemon::unheard;
  std::optional<std::chrono::steady_clock::time_point> strangers_since_;
};

}  // namespace weft::client
