#include "client/agent/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/agent/platform.hpp"
#include "client/agent/source_checkout.hpp"
#include "client/api/identity.hpp"
#include "common/crypto.hpp"
#include "common/platform_name.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

// Long enough for a daemon's machine to be repaired while a job of hours goes on.
constexpr Duration kPatienceOnceJoined = std::chrono::hours(1);

std::string first_credential(const std::vector<std::string>& credentials) {
  if (const auto bearer = credentials.empty() ? github_identity_token() : credentials[0]) return *bearer;
  throw UnreachableError(
      "the agent has no credential; set WEFT_POOL_SECRET or WEFT_TOKEN, or give a GitHub job "
      "`permissions: {id-token: write}`");
}

}  // namespace

Session::Session(const Options& given)
    : options(given),
      control(given.address),
      logs(given.address),
      heartbeats(given.address),
      runner(runner_resources()) {
  for (const std::string name : {"WEFT_SESSION_TOKEN", "WEFT_POOL_SECRET", "WEFT_TOKEN"}) {
    if (std::string value = take_credential(name); !value.empty()) credentials.push_back(std::move(value));
  }
  checkout_secrets();
  if (options.external() && !options.quiet) echo.emplace();
}

void Session::join() {
  const auto patience = chosen_patience();
  if (patience) control.set_patience(*patience);
  const Clock::time_point started =
      Clock::now() - (options.started_at ? std::max(Duration(0), wall_clock() - *options.started_at) : Duration(0));
  protocol::Join join{.instance = random_hex(16),
                      .session = options.session,
                      .run = options.run,
                      .share = options.share,
                      .host = host_name(),
                      .platform = std::string(platform_name()),
                      .runner = runner};
  std::string body;
  Clock::time_point asked;
  // Made anew for each try: the runner ages while it waits for a place, and an OIDC token lasts minutes.
  const auto prepare = [&](http::Request& request) {
    if (control.is_remote()) control.set_token(first_credential(credentials));
    asked = Clock::now();
    join.runner_age = std::chrono::duration_cast<Duration>(asked - started);
    body = dump_json(protocol::encode(join));
    request.body = body;
  };
  const auto reply = control.call({"POST", "/agent/join", {{"Content-Type", "application/json"}}}, prepare);
  terms = protocol::decode_welcome(parse_json(reply.body, "the daemon's reply"));
  if (terms.protocol != protocol::kVersion) {
    throw UnreachableError(
        fmt::format("the daemon speaks protocol {} and this agent {}; get weft from the daemon's "
                    "/agent/download",
                    terms.protocol, protocol::kVersion));
  }
  if (terms.time_left) cap = asked + *terms.time_left;
  if (control.is_remote()) credentials.push_back(terms.token);
  for (Channel* channel : {&control, &logs, &heartbeats}) {
    channel->joined(terms.token, control);
    channel->set_patience(patience.value_or(kPatienceOnceJoined));
  }
}

std::optional<Duration> Session::time_left() const {
  return cap ? std::optional(std::chrono::duration_cast<Duration>(*cap - Clock::now())) : std::nullopt;
}

void Session::hurry() {
  for (Channel* channel : {&control, &logs, &heartbeats}) channel->hurry();
}

}  // namespace weft::client::agent
