#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "common/text.hpp"
#include "daemon/api/router.hpp"

namespace weft::daemon {
namespace {

std::string_view status_title(int status) {
  switch (status) {
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 409: return "Conflict";
    case 410: return "Gone";
    case 413: return "Content Too Large";
    case 415: return "Unsupported Media Type";
    case 416: return "Range Not Satisfiable";
    case 422: return "Unprocessable Content";
    case 503: return "Service Unavailable";
    case 507: return "Insufficient Storage";
    default: return status < 500 ? "Bad Request" : "Internal Server Error";
  }
}

std::optional<std::string> copy_of(const std::string* value) {
  return value == nullptr ? std::nullopt : std::optional(*value);
}

}  // namespace

Response json_response(const Json& document, int status) {
  return json_text_response(dump_json(document) + "\n", status);
}

Response json_text_response(std::string text, int status) {
  return {status, {{"Content-Type", "application/json"}}, std::move(text)};
}

Response problem_response(int status, const std::string& detail, const Json& extra) {
  Json problem{{"type", "about:blank"}, {"title", status_title(status)}, {"status", status}, {"detail", detail}};
  problem.update(extra);
  Response response{status, {{"Content-Type", "application/problem+json"}}, dump_json(problem) + "\n"};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  if (status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

const std::string& Call::part(std::string_view name) const {
  const std::string* value = find_value(parts, name);
  if (value == nullptr) throw std::logic_error(fmt::format("the route has no {{{}}}", name));
  return *value;
}

int64_t Call::id(std::string_view name) const {
  const auto value = parse_integer(part(name));
  if (!value) throw ApiError(404, fmt::format("{} is no {}; it must be a number", quote(part(name)), name));
  return *value;
}

std::optional<std::string> Call::query(std::string_view name) const { return copy_of(find_value(request.query, name)); }
std::optional<std::string> Call::header(std::string_view name) const {
  return copy_of(find_value(request.headers, lower(name)));
}

std::vector<std::string> Call::queries(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : request.query) {
    if (key == name) values.push_back(value);
  }
  return values;
}

int64_t Call::query_integer(std::string_view name, int64_t fallback, int64_t least, int64_t most) const {
  const auto text = query(name);
  if (!text) return fallback;
  const auto value = parse_integer(*text);
  if (!value || *value < least || *value > most) {
    const std::string range =
        most == INT64_MAX ? fmt::format("of {} or more", least) : fmt::format("from {} to {}", least, most);
    throw ApiError(400, fmt::format("`{}` is {}; give a whole number {}", name, quote(*text), range));
  }
  return *value;
}

void Call::allow_queries(const std::vector<std::string>& names) const {
  for (const auto& [name, value] : request.query) {
    if (name.empty() || std::ranges::count(names, name) > 0) continue;
    throw ApiError(400, fmt::format("the query has the unknown parameter {}; {}", quote(name), suggest(name, names)));
  }
}

Duration Call::wait_limit() const {
  const std::string text = query("wait").value_or("0");
  double seconds = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds, std::chars_format::fixed);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(seconds) || seconds < 0) {
    throw ApiError(400, fmt::format("`wait` is {}; give a number of seconds, such as 30 or 0.5", quote(text)));
  }
  return std::chrono::ceil<Duration>(std::chrono::duration<double>(std::min(seconds, 86'400.0)));
}

std::string bearer_of(const Request& request) {
  const std::string value = copy_of(find_value(request.headers, "authorization")).value_or("");
  return lower(value.substr(0, 7)) == "bearer " ? std::string(trim(value.substr(7))) : "";
}

Json Call::json() const {
  if (request.body.empty()) return Json::object();
  Json document;
  try {
    document = parse_json(decode_text_file(request.body), "the request body");
  } catch (const InputError& error) {
    throw ApiError(400, error.what());
  }
  if (!document.is_object())
    throw ApiError(400, fmt::format("the request body is {}; send a JSON object", document.type_name()));
  return document;
}

Json Call::json(const std::vector<std::string>& members) const {
  Json document = json();
  for (const auto& [name, value] : document.items()) {
    if (std::ranges::count(members, name) == 0) {
      throw ApiError(
          422, fmt::format("the request body has the unknown member {}; {}", quote(name), suggest(name, members)));
    }
  }
  return document;
}

bool Call::wait_for(std::string topic, Duration limit) {
  awaited_for = std::chrono::ceil<Duration>(arrived + limit - std::chrono::steady_clock::now());
  if (awaited_for <= Duration(0)) return false;
  awaited = std::move(topic);
  return true;
}

}  // namespace weft::daemon
