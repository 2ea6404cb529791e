#include "daemon/api/problems.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "common/text.hpp"
#include "daemon/api/router.hpp"
#include "daemon/base/refusal.hpp"
#include "daemon/store/database.hpp"
#include "runners/pools/pool.hpp"

namespace weft::daemon {
namespace {

int status_of(Refusal::Why why) {
  switch (why) {
    case Refusal::Why::unauthenticated: return 401;
    case Refusal::Why::forbidden: return 403;
    case Refusal::Why::not_found: return 404;
    // Not 500, which clients answer by trying again.
    case Refusal::Why::damaged:
    case Refusal::Why::conflict: return 409;
    case Refusal::Why::gone: return 410;
    case Refusal::Why::busy: return 503;
  }
  return 500;
}

Response own_fault(const Request& request, const std::exception& error, int status, const std::string& detail) {
  spdlog::error("{} {}: {}", display_text(request.method), display_text(request.path), display_text(error.what()));
  return problem_response(status, detail);
}

}  // namespace

Response response_to_exception(const Request& request) {
  const std::string unexplained = "the daemon failed on this request; its log says why";
  try {
    throw;
  } catch (const ApiError& error) {
    return problem_response(error.status(), error.what());
  } catch (const InputError& error) {
    const Place& place = error.place();
    if (place.line == 0) return problem_response(422, error.what());
    return problem_response(422, error.what(), {{"file", place.file}, {"line", place.line}, {"column", place.column}});
  } catch (const Refusal& error) {
    return problem_response(status_of(error.why()), error.what());
  } catch (const pools::PoolError& error) {
    return problem_response(error.retry_after() ? 503 : 502, error.what());
  } catch (const Json::exception& error) {
    // The store reports its own JSON as damage, which leaves the body.
    if (request.method == "GET") return own_fault(request, error, 500, unexplained);
    const std::string_view message = error.what();
    return problem_response(
        422, fmt::format("a member of the request body is missing or of the wrong type: {}; see /api/v1/openapi.json",
                         message.substr(message.find(' ') + 1)));
  } catch (const DamagedStore& error) {
    return own_fault(request, error, 500, "the daemon's database is damaged; its log and `weftd check` say where");
  } catch (const StoreError& error) {
    return own_fault(request, error, 503, fmt::format("{}; check the space in the daemon's data folder", error.what()));
  } catch (const std::exception& error) {
    return own_fault(request, error, 500, unexplained);
  }
}

}  // namespace weft::daemon
