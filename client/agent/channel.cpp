#include "client/agent/channel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "common/text.hpp"

namespace weft::client::agent {
namespace {

// GitHub kills a step 2.5 seconds after its SIGTERM.
constexpr Duration kHurriedPatience{2000};

http::Url current_url(const Address& address) {
  return address.url_file.empty() ? http::parse_url(address.url) : http::read_published_url(address.url_file);
}

std::string problem_detail(const http::Response& response) {
  const Json problem = Json::parse(response.body.substr(0, 8192), nullptr, false);
  const bool explained = problem.is_object() && problem.contains("detail") && problem["detail"].is_string();
  return explained ? display_text(problem["detail"].get<std::string>()) : fmt::format("HTTP {}", response.status);
}

}  // namespace

Channel::Channel(Address address) : address_(std::move(address)) {
  if (!address_.stand_in) link_.emplace(current_url(address_));
}

http::Response Channel::ask_stand_in(const http::Request& request) {
  const auto hold = [this](Duration time) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, time, [&] { return interrupted_; })) throw http::Interrupted();
  };
  hold(Duration(0));
  const StandInAnswer answer = address_.stand_in(request);
  if (answer.held_for.count() > 0) hold(answer.held_for);
  return {200, {}, dump_json(answer.body)};
}

http::Response Channel::call(http::Request request, const std::function<void(http::Request&)>& prepare) {
  request.repeatable = true;
  const size_t own_headers = request.headers.size();
  std::optional<Clock::time_point> failing_since;
  std::optional<Clock::time_point> away_since;
  for (;;) {
    std::string failure;
    try {
      if (prepare) prepare(request);
      if (!link_) return ask_stand_in(request);
      request.headers.resize(own_headers);
      request.headers.emplace_back("Authorization", "Bearer " + token_);
      http::Response response = link_->send(request);
      if (response.ok()) return response;
      failure = problem_detail(response);
      const bool passing = response.status >= 500 || response.status == 408 || response.status == 429;
      if (response.status == 401 || response.status == 410) throw SessionOver(failure);
      if (!passing) throw Refused(response.status, failure);
      if (response.status == 503) away_since.reset();
    } catch (const http::TransportError& error) {
      failure = error.what();
    }
    if (!failing_since) {
      failing_since = Clock::now();
      tell(failure + "; trying again");
    }
    if (!away_since) away_since = Clock::now();
    wait_to_retry(*failing_since, *away_since, failure);
  }
}

void Channel::wait_to_retry(Clock::time_point failing_since, Clock::time_point away_since, const std::string& failure) {
  const auto failing = std::chrono::duration_cast<Duration>(Clock::now() - failing_since);
  {
    std::unique_lock lock(mutex_);
    const auto given_up = [&] {
      return Clock::now() - away_since >= patience_ || (hurried_ && failing >= kHurriedPatience);
    };
    // Quick at first, for a restart; then slower, so that a thousand agents do not swamp a daemon that comes back.
    changed_.wait_for(lock, std::clamp(failing / 4, Duration(20), Duration(2000)),
                      [&] { return interrupted_ || given_up(); });
    if (interrupted_) throw http::Interrupted();
    if (given_up()) throw SessionOver(fmt::format("gave up after {}: {}", format_duration(failing), failure));
  }
  if (address_.url_file.empty()) return;
  if (!fs::exists(address_.url_file))
    throw SessionOver(fmt::format("the daemon's {} is gone", address_.url_file.string()));
  try {
    link_->client().set_url(current_url(address_));
  } catch (const InputError& error) {
    tell(error.what());
  }
}

Json Channel::post(const std::string& target, const Json& body, Duration timeout) {
  const std::string text = dump_json(body);
  const auto response = call({"POST", target, {{"Content-Type", "application/json"}}, text, timeout});
  return parse_json(response.body, "the daemon's reply", JsonValues::any);
}

bool Channel::unless_stopped(const std::stop_token& stop, const std::function<void()>& calls) {
  std::exception_ptr failure;
  bool stopped = false;
  try {
    const std::stop_callback cut(stop, [this] { interrupt(); });
    calls();
  } catch (const http::Interrupted&) {
    stopped = true;
  } catch (...) {
    failure = std::current_exception();
  }
  resume();
  if (failure) std::rethrow_exception(failure);
  return !stopped;
}

void Channel::hurry() {
  const std::lock_guard lock(mutex_);
  hurried_ = true;
  changed_.notify_all();
}

void Channel::joined(std::string session_token, const Channel& through) {
  token_ = std::move(session_token);
  if (link_) link_->learn_from(*through.link_);
}

void Channel::set_patience(Duration patience) {
  const std::lock_guard lock(mutex_);
  patience_ = patience;
  changed_.notify_all();
}

void Channel::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  if (link_) link_->client().interrupt();
  changed_.notify_all();
}

void Channel::resume() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(interrupted_, false) && link_) link_->client().resume();
}

void tell(std::string_view words) { std::fputs(fmt::format("weft: {}\n", words).c_str(), stderr); }

std::string attempt_target(int64_t job, int attempt) { return fmt::format("/agent/jobs/{}/{}", job, attempt); }

}  // namespace weft::client::agent
