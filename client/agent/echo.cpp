#include "client/agent/echo.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <utility>

#include "client/agent/channel.hpp"
#include "client/display/log_filter.hpp"
#include "client/workflows/provider.hpp"
#include "client/workflows/recap.hpp"

namespace weft::client::agent {
namespace {

constexpr size_t kMostWaitingEcho = 4 << 20;

void write_out(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  std::fflush(stdout);
}

}  // namespace

Echo::Echo() : thread_([this] { copy_out(); }) {}

Echo::~Echo() {
  {
    const std::lock_guard lock(mutex_);
    end_fold();
    Json jobs = Json::array();
    for (auto& [name, result] : last_results_) jobs.push_back(std::move(result));
    if (under_workflow_runner()) open_stretch().commands = workflows::recap({{"jobs", jobs}});
    ended_ = true;
  }
  written_.notify_one();
  thread_.join();
}

Echo::Stretch& Echo::open_stretch() {
  if (waiting_.empty() || !waiting_.back().commands.empty() || !waiting_.back().words.empty()) waiting_.emplace_back();
  written_.notify_one();
  return waiting_.back();
}

void Echo::end_fold() {
  if (std::exchange(folding_, false)) open_stretch().commands = workflows::end_fold();
}

void Echo::begin(const std::string& job_name) {
  const std::lock_guard lock(mutex_);
  end_fold();
  open_stretch().commands = workflows::begin_fold(job_name);
  folding_ = true;
}

void Echo::write(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (waiting_bytes_ >= kMostWaitingEcho) {
    open_stretch().left_out += std::ssize(bytes);
    return;
  }
  open_stretch().output += bytes;
  waiting_bytes_ += bytes.size();
}

void Echo::say(std::string words) {
  const std::lock_guard lock(mutex_);
  open_stretch().words = std::move(words);
}

void Echo::announce(const std::string& job_name, const protocol::Report& report) {
  std::string words =
      fmt::format("{} {} after {}", job_name, to_string(report.state), format_duration(from_seconds(report.seconds)));
  if (report.cause) words += fmt::format(": {}\n  {}\n  {}", to_string(*report.cause), report.evidence, report.advice);
  const std::lock_guard lock(mutex_);
  end_fold();
  open_stretch().words = std::move(words);
  last_results_[job_name] = {{"name", job_name},
                             {"state", to_string(report.state)},
                             {"cause", report.cause ? to_string(*report.cause) : ""},
                             {"evidence", report.evidence},
                             {"advice", report.advice}};
}

void Echo::copy_out() {
  LogFilter filter = LogFilter::for_stream(stdout);
  bool line_ended = true;
  // Otherwise the bytes on either side of weft's own could make a command together.
  const auto end_line = [&] {
    if (!std::exchange(line_ended, true)) write_out(filter.feed("\n"));
  };
  const auto interject = [&](std::string_view words) {
    end_line();
    tell(LogFilter({.workflow = under_workflow_runner()}).feed(words));
  };
  for (bool last = false; !last;) {
    std::unique_lock lock(mutex_);
    written_.wait(lock, [&] { return ended_ || !waiting_.empty(); });
    const auto stretches = std::exchange(waiting_, {});
    waiting_bytes_ = 0;
    last = ended_;
    lock.unlock();
    for (const auto& [output, left_out, commands, words] : stretches) {
      if (!output.empty()) line_ended = output.back() == '\n';
      write_out(filter.feed(output));
      if (left_out > 0) interject(fmt::format("{} bytes are left out of this copy; `weft logs` has them", left_out));
      if (!commands.empty()) end_line();
      write_out(commands);
      if (!words.empty()) interject(words);
    }
  }
  write_out(filter.finish());
}

}  // namespace weft::client::agent
