#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/api/downloads.hpp"
#include "daemon/api/log_traffic.hpp"
#include "daemon/logs/log_search.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

constexpr int64_t kFarthestInLog = INT64_MAX / 4;

struct NamedLog : NamedAttempt {
  LogExtent extent;

  int64_t missing() const { return extent.missing_of(files.log_bytes); }
  bool whole() const { return files.exact && !extent.gap && !extent.patched && missing() == 0; }
};

// `ended` is read first: an ended attempt's extent is then final.
NamedLog name_log(Services& services, const Call& call, bool coming = false) {
  NamedLog log{name_attempt(call, *services.store.read(), coming)};
  log.extent = services.logs.extent(log.key);
  refuse_if_expired(*services.store.read(), log.key);
  if (log.extent.size == 0 && log.missing() > 0) {
    throw Refusal(Refusal::Why::damaged, fmt::format("the log of job {} had {} bytes, and is missing from the daemon's "
                                                     "data folder; `weftd check` lists what else is",
                                                     log.key.job, log.missing()));
  }
  return log;
}

LogPiece read_at_line(LogStore& logs, const NamedLog& log, int64_t line) {
  if (line == 0) throw ApiError(400, "`line` is 0; lines count from 1, and -1 is the last");
  if (line > 0) return logs.read_line(log.key, line - 1);
  const bool unfinished_line = log.extent.size > 0 && !logs.read(log.key, log.extent.size - 1).bytes.starts_with('\n');
  return logs.read_line(log.key, std::max<int64_t>(0, log.extent.lines + (unfinished_line ? 1 : 0) + line));
}

/// The first piece of what `?offset=` or `?line=` asks for.
LogPiece read_asked_start(LogStore& logs, const Call& call, const NamedLog& log) {
  if (call.query("line") && call.query("offset")) throw ApiError(400, "give `offset` or `line`, not both");
  if (call.query("line"))
    return read_at_line(logs, log, call.query_integer("line", 1, -kFarthestInLog, kFarthestInLog));
  const int64_t offset = call.query_integer("offset", 0, -kFarthestInLog, kFarthestInLog);
  LogPiece piece = logs.read(log.key, offset < 0 ? std::max<int64_t>(0, log.extent.size + offset) : offset);
  piece.offset = std::max(piece.offset, offset);
  return piece;
}

bool asks_to_follow(const Call& call) {
  const std::string follow = call.query("follow").value_or("0");
  if (follow == "0" || follow == "false") return false;
  if (follow == "1" || follow == "true" || follow.empty()) return true;
  throw ApiError(400, fmt::format("`follow` is {}; give 1 or 0", quote(follow)));
}

Response describe_log(const NamedLog& log, const LogPiece& first) {
  Response response = download_response(fmt::format("{}-{}.log", log.job_name, log.key.attempt));
  const auto add = [&](const char* name, const auto& value) {
    response.headers.emplace_back(name, fmt::to_string(value));
  };
  add("Weft-Attempt", log.key.attempt);
  add("Weft-Log-Offset", first.offset);
  add("Weft-Log-Line", first.line + 1);
  if (first.time != Time()) add("Weft-Log-Time", format_time(first.time));
  add("Weft-Log-Size", log.extent.size);
  add("Weft-Log-Lines", log.extent.lines);
  add("Weft-Log-Ended", log.files.ended);
  add("Weft-Log-Exact", log.whole());
  if (log.missing() > 0) add("Weft-Log-Missing", log.missing());
  if (!log.files.stamp.empty()) add("Weft-Log-Stamp", log.files.stamp);
  if (const auto& gap = log.extent.gap) add("Weft-Log-Gap", fmt::format("{}+{}", gap->offset, gap->length));
  return response;
}

Response get_log(Services& services, Call& call) {
  const NamedLog log = name_log(services, call, asks_to_follow(call) || call.query("wait"));
  // The rest of a cut log will never come, and a follower would ask for it without end.
  const bool follow = asks_to_follow(call) && !(log.files.ended && log.missing() > 0);
  const int64_t size = log.extent.size;
  const auto& gap = log.extent.gap;
  const auto range = follow ? std::nullopt : parse_range(call.header("range").value_or(""), size);
  LogPiece first = range ? services.logs.read(log.key, range->begin) : read_asked_start(services.logs, call, log);
  if (first.bytes.empty()) refuse_if_expired(*services.store.read(), log.key);
  const bool nothing_yet = first.offset >= size && !log.files.ended && !follow;
  if (nothing_yet && call.wait_for(log_topic(log.key.job), call.wait_limit())) return {};

  LogReading reading{log.key, first.offset,
                     first.offset + call.query_integer("limit", kFarthestInLog, 0, kFarthestInLog), follow};
  // Whoever names a place counts bytes from it, and must get none but the log's own.
  reading.bridge_gap = !range && !call.query("offset") && !call.query("line") && !call.query("limit");
  if (!follow) reading.end = std::min(reading.end, range ? range->end : size);
  if (gap && first.offset < gap->offset && !reading.bridge_gap) reading.end = std::min(reading.end, gap->offset);
  const int64_t length = std::max<int64_t>(0, reading.end - first.offset);
  if (range && (range->empty() || length == 0)) return range_refusal(size);

  Response response = describe_log(log, first);
  if (range) mark_partial(response, {first.offset, reading.end}, size);
  if (length <= std::ssize(first.bytes)) {
    first.bytes.resize(length);
    response.body = std::move(first.bytes);
    return response;
  }
  response.stream = log_body({services.logs, services.store, services.changes, services.post}, reading);
  if (follow) response.headers.emplace_back("X-Accel-Buffering", "no");
  if (!follow && !(gap && reading.bridge_gap)) response.stream_length = length;
  return response;
}

Json log_place(const LogPiece& piece) {
  return {{"offset", piece.offset},
          {"line", piece.line + 1},
          {"time", piece.time == Time() ? Json() : Json(format_time(piece.time))}};
}

Response get_log_index(Services& services, const Call& call) {
  const NamedLog log = name_log(services, call);
  const LogPiece at = read_asked_start(services.logs, call, log);
  const int64_t span = call.query_integer("limit", 0, 0, 64 << 20);
  Json times = Json::array();
  if (span > 0)
    std::ranges::transform(services.logs.frame_starts(log.key, at.offset, at.offset + span), std::back_inserter(times),
                           log_place);
  refuse_if_expired(*services.store.read(), log.key);
  const auto& gap = log.extent.gap;
  return json_response({{"attempt", log.key.attempt},
                        {"size", log.extent.size},
                        {"lines", log.extent.lines},
                        {"ended", log.files.ended},
                        {"exact", log.whole()},
                        {"missing", log.missing()},
                        {"gap", gap ? Json{{"offset", gap->offset}, {"length", gap->length}} : Json()},
                        {"at", log_place(at)},
                        {"times", times}});
}

Response search_in_log(Services& services, const Call& call) {
  const std::string text = call.query("q").value_or("");
  if (text.empty() || text.size() > 1024) throw ApiError(400, "`q` must be the text to find, of 1 to 1024 bytes");
  const AttemptKey key = name_log(services, call).key;
  const LogMatches found = search_log(services.logs, key, text, call.query_integer("offset", 0, 0, kFarthestInLog),
                                      call.query_integer("limit", 100, 1, 10'000));
  refuse_if_expired(*services.store.read(), key);
  Json matches = Json::array();
  for (const LogMatch& match : found.matches) matches.push_back({{"offset", match.offset}, {"line", match.line + 1}});
  return json_response({{"matches", matches}, {"next", or_null(found.next)}});
}

}  // namespace

void add_logs_routes(Routes& routes, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  routes.push_back({"GET", "/api/v1/jobs/{id}/log", Scope::read, with(get_log), Crew::bytes});
  routes.push_back({"GET", "/api/v1/jobs/{id}/log/index", Scope::read, with(get_log_index), Crew::bytes});
  routes.push_back({"GET", "/api/v1/jobs/{id}/log/search", Scope::read, with(search_in_log), Crew::report});
}

}  // namespace weft::daemon
