#include "client/api/log_reader.hpp"

#include <fmt/format.h>

#include <thread>

#include "common/text.hpp"

namespace weft::client {
namespace {

int64_t number_header(const http::Response& response, std::string_view name) {
  return parse_integer(response.header(name).value_or("")).value_or(0);
}

}  // namespace

LogState read_log(Api& api, const LogRequest& request, const std::function<void(std::string_view)>& sink,
                  const std::function<void(const std::string&)>& say) {
  int64_t attempt = request.attempt.value_or(0);
  std::optional<int64_t> offset = request.last_lines ? std::nullopt : std::optional<int64_t>(0);
  // Where to stop: the size at the first request, or with `follow` the size once the attempt has ended.
  std::optional<int64_t> end;

  LogState state;
  std::optional<std::string> stamp;
  http::Request call;
  // A job may be silent for hours, which a proxy does not bear for more than a minute.
  call.timeout = std::chrono::seconds(request.follow ? 50 : 60);
  bool answered = false;
  call.on_headers = [&](const http::Response& head) {
    const auto stamp_now = head.header("Weft-Log-Stamp");
    if (stamp && stamp != stamp_now) {
      throw std::runtime_error(
          fmt::format("job {} is no longer the same job: the daemon's data was restored", request.job));
    }
    stamp = stamp_now;
    state = {.exact = head.header("Weft-Log-Exact") != "false", .missing = number_header(head, "Weft-Log-Missing")};
    answered = true;
    const int64_t start = number_header(head, "Weft-Log-Offset");
    if (offset && start > *offset && *offset > 0) {
      say(fmt::format("{} bytes are missing at offset {}: the log passed the daemon's size limit", start - *offset,
                      *offset));
    }
    offset = start;
    attempt = number_header(head, "Weft-Attempt");
    if (!end && (!request.follow || head.header("Weft-Log-Ended") != "false"))
      end = number_header(head, "Weft-Log-Size");
  };
  call.sink = [&](std::string_view bytes) {
    sink(bytes);
    *offset += std::ssize(bytes);
  };

  for (int idle_rounds = 0; !end || *offset < *end;) {
    const auto before = offset;
    api.persist(
        [&] {
          Values query{offset ? std::pair("offset", std::to_string(*offset))
                              : std::pair("line", std::to_string(-*request.last_lines))};
          if (attempt > 0) query.emplace_back("attempt", std::to_string(attempt));
          if (request.follow) query.emplace_back("follow", "1");
          call.target = fmt::format("/jobs/{}/log{}", request.job, query_string(query));
          answered = false;
          try {
            api.send(call);
          } catch (const http::TransportError&) {
            // A live log that breaks off is no sign that the daemon is away. The next request tells.
            if (!answered || end) throw;
          }
        },
        [&](const std::string& why) { say("waiting for the daemon: " + display_text(why)); });
    idle_rounds = offset == before ? idle_rounds + 1 : 0;
    if (idle_rounds > 2 && end && *offset < *end) {
      throw UnreachableError(fmt::format("the daemon gives only {} of the log's {} bytes", *offset, *end));
    }
    if (idle_rounds > 2) std::this_thread::sleep_for(Duration(200));
  }
  return state;
}

}  // namespace weft::client
