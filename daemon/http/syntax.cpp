#include "daemon/http/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace weft::daemon {
namespace {

std::string decode_query_part(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return url_decode(spaced);
}

void append_on_one_line(std::string& head, std::string_view text) {
  for (const char c : text) head += c == '\r' || c == '\n' || c == '\0' ? ' ' : c;
}

}  // namespace

bool parse_target(std::string_view target, Request& request) {
  if (target.starts_with("http://") || target.starts_with("https://")) {
    const size_t path = target.find('/', target.find("//") + 2);
    target = path == std::string_view::npos ? "/" : target.substr(path);
  }
  if (!target.starts_with('/')) return false;
  const size_t mark = target.find('?');
  const std::string_view path = target.substr(0, mark);
  request.path = path;
  if (path.size() > 1) {
    for (const auto& segment : split(path.substr(1), '/')) request.segments.push_back(url_decode(segment));
  }
  if (mark == std::string_view::npos) return true;
  for (const std::string_view pair : split(target.substr(mark + 1), '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    request.query.emplace_back(decode_query_part(pair.substr(0, equals)),
                               equals == std::string_view::npos ? "" : decode_query_part(pair.substr(equals + 1)));
  }
  return true;
}

std::string format_head(const Response& response, std::string_view reason, Framing framing, bool keep_alive) {
  // By this header a client tells the daemon's word from a proxy's.
  std::string head = fmt::format("HTTP/1.1 {} {}\r\nWeft-Daemon: " WEFT_VERSION "\r\n", response.status, reason);
  for (const auto& [name, value] : response.headers) {
    append_on_one_line(head, name);
    head += ": ";
    append_on_one_line(head, value);
    head += "\r\n";
  }
  if (framing == Framing::chunked) head += "Transfer-Encoding: chunked\r\n";
  if (framing == Framing::length && response.status != 204 && response.status != 304) {
    head +=
        fmt::format("Content-Length: {}\r\n", response.stream ? *response.stream_length : std::ssize(response.body));
  }
  head += keep_alive ? "Connection: keep-alive\r\n\r\n" : "Connection: close\r\n\r\n";
  return head;
}

}  // namespace weft::daemon
