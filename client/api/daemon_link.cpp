#include "client/api/daemon_link.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::client {
namespace {

constexpr Duration kStrangerPatience = std::chrono::seconds(12);
// nginx's limit as installed. Only a submission can be larger.
constexpr size_t kUsualBodyLimit = 1 << 20;

bool has_unmarked_daemons_form(const http::Response& head, const http::Request& request) {
  const std::string type = head.header("Content-Type").value_or("");
  if (type == "application/problem+json") return true;
  if (request.target.starts_with("/agent/")) {
    // Only an input's bytes have no type, and a proxy may give them this one.
    const bool are_bytes = request.sink && (type.empty() || type == "application/octet-stream");
    return head.ok() && (type == "application/json" || are_bytes);
  }
  const bool has_its_headers = head.header("X-Content-Type-Options") == "nosniff" && head.header("Cache-Control");
  const bool is_closed_gate = head.status == 409;
  return (head.ok() || is_closed_gate) && has_its_headers && !type.starts_with("text/html");
}

bool says_daemon_is_away(int status) { return status >= 500 || status == 408 || status == 429; }

}  // namespace

std::optional<Duration> chosen_patience() {
  const std::string text = environment("WEFT_PATIENCE").value_or("");
  return text.empty() ? std::nullopt : std::optional(parse_duration(text, {"WEFT_PATIENCE"}));
}

Duration patience_with_strangers() {
  return std::min(kStrangerPatience, chosen_patience().value_or(kStrangerPatience));
}

http::Response DaemonLink::send(http::Request request) {
  request.on_headers = [this, &request, inner = std::move(request.on_headers)](const http::Response& head) {
    require_daemon(head, request);
    if (inner) inner(head);
  };
  http::Response response = client_.send(request);
  if (!response.ok()) require_daemon(response, request);
  return response;
}

void DaemonLink::require_daemon(const http::Response& head, const http::Request& request) {
  if (head.header("Weft-Daemon")) {
    daemon_ = Daemon::marked;
  } else if (daemon_ != Daemon::marked && has_unmarked_daemons_form(head, request)) {
    daemon_ = Daemon::unmarked;
  } else {
    reject(head, request.body.size());
  }
  strangers_since_.reset();
}

void DaemonLink::reject(const http::Response& head, size_t body_bytes) {
  const auto now = std::chrono::steady_clock::now();
  if (!strangers_since_) strangers_since_ = now;
  const bool has_lasted = now - *strangers_since_ >= patience_with_strangers();

  std::string message = fmt::format("a proxy in front of {} answered HTTP {}", url(), head.status);
  bool hopeless = false;
  if (head.status == 413) {
    message += fmt::format(" to a request of {}; raise its limit, which nginx calls client_max_body_size",
                           format_size(static_cast<int64_t>(body_bytes)));
    hopeless = daemon_ == Daemon::unheard || body_bytes > kUsualBodyLimit;
  } else if (daemon_ == Daemon::unheard && !says_daemon_is_away(head.status)) {
    const auto location = head.header("Location");
    message = location
                  ? fmt::format("{} redirects to {}; set WEFT_URL to the daemon's own address", url(), quote(*location))
                  : fmt::format("{} answered HTTP {}, but not as weftd does; is WEFT_URL the address of a weftd?",
                                url(), head.status);
    hopeless = true;
  }
  if (hopeless && has_lasted) throw UnreachableError(message);
  throw ProxyError(head.status, message);
}

}  // namespace weft::client
