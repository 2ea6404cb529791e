#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "client/api/daemon_link.hpp"
#include "common/files.hpp"
#include "common/json.hpp"
#include "common/work.hpp"

namespace weft::client {

/// The daemon refused a request as wrong (4xx other than 401 and 403): exit 2.
class RefusedError : public InputError {
 public:
  RefusedError(int status, const std::string& message) : InputError(message), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

/// The daemon's REST API. Paths start after /api/v1: `api.get("/runs/3")`. For one thread, except `interrupt`.
///
/// Calls throw RefusedError, UnreachableError for a refused token, and http::TransportError (an UnreachableError)
/// where the daemon does not answer. While a proxy answers in its place, a call is tried again for some seconds.
class Api {
 public:
  /// The daemon at WEFT_URL, else this user's own, which is started if it is not running.
  static Api connect();
  /// The same, but nothing where the user's own daemon would have to be started.
  static std::optional<Api> connect_if_running();

  Api(std::string_view url, std::string token);
  Api(http::Url url, std::string token);

  Json get(const std::string& path);
  Json post(const std::string& path, const Json& body = Json::object());
  /// A POST that does no harm where it arrives twice.
  Json post_repeatable(const std::string& path, const Json& body = Json::object());
  Json remove(const std::string& path);
  /// Every item under `key` of a paged list, or the first `limit`. `path` may have a query.
  Json list(const std::string& path, const std::string& key, size_t limit = SIZE_MAX);

  /// A run with all its jobs. `run` is what the user typed: an id, or `last`.
  Json run(std::string_view run);
  /// The id of the run that the user means, without a request unless it is `last`.
  int64_t run_id(std::string_view run);
  /// A job with its attempts, by id or RUN/NAME.
  Json job(std::string_view job);

  /// Any request, with the token added. Returns for a 2xx status or for `also`.
  http::Response send(http::Request request, int also = 0);

  /// A response's body, or UnreachableError where it is not JSON.
  Json decode(const http::Response& response) const;

  /// Repeats `call` while the daemon is away, for up to WEFT_PATIENCE (default 5m), and restarts the user's own if it
  /// died. `on_away` hears the reason once for each outage.
  void persist(const std::function<void()>& call, const std::function<void(const std::string&)>& on_away = {});

  /// As http::Client's.
  void interrupt();
  void resume();

  /// Without a trailing slash.
  std::string url() const;
  bool is_loopback() const;
  /// Whether this is the daemon in WEFT_HOME.
  bool is_own() const { return home_.has_value(); }

 private:
  static std::optional<Api> open(bool start);
  Json post_json(const std::string& path, const Json& body, bool repeatable);
  http::Response send_past_proxy(const http::Request& request);
  void find_own_again();
  [[noreturn]] void refuse(const http::Response& response) const;

  std::unique_ptr<DaemonLink> link_;
  std::string token_;
  std::optional<fs::path> home_;
  /// When an identity token from GitHub must be fetched anew; unset for any other token.
  std::optional<Time> renew_at_;
  /// Tells one long outage from several.
  uint64_t answers_ = 0;
};

/// "?a=1&b=2", escaped; empty for no values.
std::string query_string(const Values& values);

}  // namespace weft::client
