#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/units.hpp"
#include "daemon/access/caller.hpp"
#include "daemon/http/message.hpp"

namespace weft::daemon {

/// Ends a call with an application/problem+json reply. problems.cpp gives the status of every other error.
class ApiError : public std::runtime_error {
 public:
  ApiError(int status, const std::string& detail) : std::runtime_error(detail), status_(status) {}
  int status() const { return status_; }

 private:
  int status_;
};

Response json_response(const Json& document, int status = 200);
Response json_text_response(std::string text, int status = 200);
/// `extra` members join the standard ones.
Response problem_response(int status, const std::string& detail, const Json& extra = Json::object());

/// Empty where the request has none.
std::string bearer_of(const Request& request);

/// One request, with who sent it. The readers throw ApiError with the name, the value and the fix.
struct Call {
  Request request;
  Values parts;  ///< the {names} of the route
  Caller caller;
  std::chrono::steady_clock::time_point arrived;
  int round = 0;  ///< how often the handler has run before for this request

  const std::string& part(std::string_view name) const;
  int64_t id(std::string_view name = "id") const;
  std::optional<std::string> query(std::string_view name) const;
  std::vector<std::string> queries(std::string_view name) const;
  int64_t query_integer(std::string_view name, int64_t fallback, int64_t least, int64_t most) const;
  /// Refuses any other query parameter. For routes where a misspelt filter would widen the answer or the deed.
  void allow_queries(const std::vector<std::string>& names) const;
  std::optional<std::string> header(std::string_view name) const;
  std::string bearer() const { return bearer_of(request); }
  /// The body as a JSON object; an empty body is an empty one.
  Json json() const;
  /// The same, refusing any member but these.
  Json json(const std::vector<std::string>& members) const;
  /// `?wait=SECONDS`, or 0.
  Duration wait_limit() const;

  /// For long polls. True: return any Response, which is dropped; the handler runs again when the topic (see
  /// changes.hpp) changes or `limit` has passed since the request arrived. False: that time is up, so answer.
  bool wait_for(std::string topic, Duration limit);

  std::string awaited;
  Duration awaited_for{0};
};

struct Route {
  std::string method;
  std::string pattern;  ///< "/api/v1/runs/{id}"; a last "{name...}" takes the rest of the path
  Scope scope = Scope::read;
  std::function<Response(Call&)> handle;
  Crew crew = Crew::quick;
  size_t body_limit = 64 << 10;
};

using Routes = std::vector<Route>;

}  // namespace weft::daemon
