#include "daemon/api/dispatcher.hpp"

#include <fmt/format.h>

#include <atomic>

#include "common/text.hpp"
#include "daemon/api/origin.hpp"
#include "daemon/api/problems.hpp"

namespace weft::daemon {

namespace {

bool match_pattern(const std::vector<std::string>& pattern, const std::vector<std::string>& segments, Values& parts) {
  parts.clear();
  for (size_t at = 0; at < pattern.size(); ++at) {
    const std::string& wanted = pattern[at];
    if (at >= segments.size()) return false;
    if (wanted.ends_with("...}")) {
      parts.emplace_back(wanted.substr(1, wanted.size() - 5), join({segments.begin() + at, segments.end()}, "/"));
      return true;
    }
    if (wanted.starts_with('{')) {
      parts.emplace_back(wanted.substr(1, wanted.size() - 2), segments[at]);
    } else if (wanted != segments[at]) {
      return false;
    }
  }
  // A final slash changes nothing.
  return segments.size() == pattern.size() || (segments.size() == pattern.size() + 1 && segments.back().empty());
}

}  // namespace

struct Dispatcher::Pending {
  Call call;
  Reply reply;
  const Route* route = nullptr;
};

/// A long poll between two rounds.
struct Dispatcher::Parked {
  Parked(std::shared_ptr<Pending> waiting, Metrics& counter) : pending(std::move(waiting)), metrics(counter) {
    ++metrics.waiting_requests;
  }
  Parked(const Parked&) = delete;
  ~Parked() { --metrics.waiting_requests; }

  std::shared_ptr<Pending> pending;
  Metrics& metrics;
  std::atomic<bool> woken = false;
  std::optional<std::stop_callback<std::function<void()>>> on_client_left;
};

Dispatcher::Dispatcher(Routes routes, DispatcherPeers peers) : peers_(std::move(peers)) {
  for (Route& route : routes) {
    auto pattern = split(route.pattern.substr(1), '/');
    entries_.push_back({std::move(route), std::move(pattern)});
  }
}

const Dispatcher::Entry* Dispatcher::find(const Request& request, Values& parts, bool any_method) const {
  const std::string_view method = request.method == "HEAD" ? std::string_view("GET") : request.method;
  for (const Entry& entry : entries_) {
    if ((any_method || entry.route.method == method) && match_pattern(entry.pattern, request.segments, parts))
      return &entry;
  }
  return nullptr;
}

size_t Dispatcher::body_limit(const Request& request) const {
  Values parts;
  const Entry* entry = find(request, parts);
  // Without any token it will be refused anyway, so it gets no room to fill.
  const bool doomed =
      entry == nullptr || (entry->route.scope != Scope::anyone && !find_value(request.headers, "authorization"));
  return doomed ? 1 << 20 : entry->route.body_limit;
}

Crew Dispatcher::crew(const Request& request) const {
  Values parts;
  const Entry* entry = find(request, parts);
  if (entry == nullptr) return Crew::quick;
  const std::string bearer = entry->route.scope == Scope::anyone ? "" : bearer_of(request);
  return bearer.empty() || peers_.authenticator.is_own_token(bearer) ? entry->route.crew : Crew::provider;
}

void Dispatcher::admit(Pending& pending) {
  Call& call = pending.call;
  require_own_origin(call.request, peers_.config);
  const Entry* entry = find(call.request, call.parts);
  if (entry == nullptr) {
    const bool path_known = find(call.request, call.parts, true) != nullptr;
    throw ApiError(path_known ? 405 : 404, fmt::format("there is no {} {}; see /api/v1/openapi.json",
                                                       display_text(call.request.method), quote(call.request.path)));
  }
  pending.route = &entry->route;
  const Scope needed = entry->route.scope;
  if (needed == Scope::anyone) return;
  const std::string bearer = call.bearer();
  if (bearer.empty()) {
    if (needed == Scope::read && peers_.config.public_read) return;
    throw ApiError(401, "this needs a token: send `Authorization: Bearer TOKEN`, or set WEFT_TOKEN");
  }
  const auto caller = peers_.authenticator.identify(bearer);
  if (!caller)
    throw ApiError(401, "the token is unknown, expired or revoked; an admin can make one with `weft tokens`");
  call.caller = *caller;
  if ((needed == Scope::agent) != (caller->scope == Scope::agent) || caller->scope < needed) {
    throw ApiError(403, fmt::format("this needs a token of scope {}, and this one has {}", to_string(needed),
                                    to_string(caller->scope)));
  }
}

void Dispatcher::handle(Request request, Reply reply) {
  const auto pending = std::make_shared<Pending>();
  pending->call.request = std::move(request);
  pending->call.arrived = std::chrono::steady_clock::now();
  pending->reply = std::move(reply);
  run(pending);
}

void Dispatcher::run(const std::shared_ptr<Pending>& pending) {
  Call& call = pending->call;
  const uint64_t mark = peers_.changes.mark();
  Response response;
  try {
    if (call.round == 0) admit(*pending);
    call.awaited.clear();
    response = pending->route->handle(call);
    ++call.round;
    if (!call.awaited.empty()) return park(pending, mark);
  } catch (...) {
    response = response_to_exception(call.request);
  }
  const auto add_header = [&](const std::string& name, const std::string& value) {
    const bool present =
        std::ranges::any_of(response.headers, [&](const auto& one) { return lower(one.first) == lower(name); });
    if (!present) response.headers.emplace_back(name, value);
  };
  if (!call.request.path.starts_with("/agent/")) {
    add_header("X-Content-Type-Options", "nosniff");
    add_header("Cache-Control", "no-store");
  }
  pending->reply(std::move(response));
}

// The watcher owns the request. Its alarm holds it weakly, so one that is answered or abandoned is freed at once.
void Dispatcher::park(const std::shared_ptr<Pending>& pending, uint64_t mark) {
  const std::string topic = pending->call.awaited;
  const Crew crew = pending->route->crew;
  // Looking again each minute bounds how long an alarm outlives its request.
  const Duration wait = std::min<Duration>(pending->call.awaited_for, std::chrono::minutes(1));
  // A busy run changes hundreds of times a second, and its viewers need not hear of each alone.
  const Duration pause(topic.starts_with("run/") ? 25 : 0);
  const auto parked = std::make_shared<Parked>(pending, peers_.metrics);

  const auto on_change = [this, parked, crew, pause] {
    if (parked->woken.exchange(true)) return;
    peers_.post(crew, [this, waiting = parked->pending] { run(waiting); }, pause);
  };
  const uint64_t ticket = peers_.changes.watch(topic, mark, on_change);
  const auto unwatch = [this, topic, ticket] { peers_.changes.unwatch(topic, ticket); };
  parked->on_client_left.emplace(pending->call.request.client_left,
                                 [this, unwatch] { peers_.post(Crew::quick, unwatch, Duration(0)); });
  const auto on_alarm = [this, weak = std::weak_ptr(parked), unwatch] {
    const auto waiting = weak.lock();
    if (!waiting || waiting->woken.exchange(true)) return;
    unwatch();
    run(waiting->pending);
  };
  peers_.post(crew, on_alarm, wait);
}

}  // namespace weft::daemon
