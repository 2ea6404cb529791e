#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemon/api/downloads.hpp"
#include "daemon/services.hpp"
#include "daemon/store/artifacts.hpp"

namespace weft::daemon {
namespace {

Response list_job_artifacts(Services& services, const Call& call) {
  const AttemptKey key = name_attempt(call, *services.store.read()).key;
  const auto all = list_artifacts(*services.store.read(), key);
  refuse_if_expired(*services.store.read(), key);
  constexpr int64_t kMost = kMostArtifacts;
  const int64_t first = call.query_integer("after", 0, 0, kMost);
  const int64_t end = std::min(std::ssize(all), first + call.query_integer("limit", kMost, 1, kMost));
  Json listed = Json::array();
  for (int64_t at = first; at < end; ++at) {
    auto parts = split(all[at].path, '/');
    std::ranges::transform(parts, parts.begin(), url_encode);
    listed.push_back(artifact_to_json(all[at]));
    listed.back()["url"] =
        fmt::format("{}/api/v1/jobs/{}/artifacts/{}?attempt={}", services.url, key.job, join(parts, "/"), key.attempt);
  }
  return json_response(
      {{"attempt", key.attempt}, {"artifacts", listed}, {"next", end < std::ssize(all) ? Json(end) : Json()}});
}

fs::path whole_artifact(Services& services, AttemptKey key, const Artifact& artifact) {
  try {
    return services.artifacts.files().whole_file(key, artifact);
  } catch (const Refusal&) {
    refuse_if_expired(*services.store.read(), key);
    throw;
  }
}

// The path is only a key into the database; it never becomes part of a file's name.
Response download_job_artifact(Services& services, const Call& call) {
  const AttemptKey key = name_attempt(call, *services.store.read()).key;
  const std::string& path = call.part("path");
  const auto artifact = services.artifacts.find(key, path);
  refuse_if_expired(*services.store.read(), key);
  if (!artifact) {
    throw ApiError(404, fmt::format("attempt {} of job {} has no artifact {}; see /api/v1/jobs/{}/artifacts",
                                    key.attempt, key.job, quote(path), key.job));
  }
  const fs::path file = whole_artifact(services, key, *artifact);
  const std::string tag = fmt::format("\"{}\"", artifact->sha256);
  Response response = download_response(split(path, '/').back());
  response.headers.emplace_back("ETag", tag);
  if (call.header("if-none-match") == tag) {
    response.status = 304;
    return response;
  }
  const bool unchanged = call.header("if-range").value_or(tag) == tag;
  const auto range = unchanged ? parse_range(call.header("range").value_or(""), artifact->size) : std::nullopt;
  if (range && range->empty()) return range_refusal(artifact->size);
  if (range) mark_partial(response, *range, artifact->size);
  stream_file(response, file, range.value_or(ByteRange{0, artifact->size}));
  return response;
}

}  // namespace

void add_artifacts_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/api/v1/jobs/{id}/artifacts", Scope::read,
                    [&](Call& call) { return list_job_artifacts(services, call); }});
  routes.push_back({"GET", "/api/v1/jobs/{id}/artifacts/{path...}", Scope::read,
                    [&](Call& call) { return download_job_artifact(services, call); }, Crew::digest});
}

}  // namespace weft::daemon
