#include "client/api/artifact_download.hpp"

#include <fmt/format.h>

#include <fstream>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

void receive_artifact(Api& api, const std::string& target, const Artifact& artifact, const fs::path& path) {
  std::ofstream file(path, std::ios::binary);
  Sha256 digest;
  int64_t size = 0;
  http::Request request{.target = target};
  request.sink = [&](std::string_view bytes) {
    if (!(file << bytes)) throw_errno("cannot write " + quote(artifact.path));
    digest.add(bytes);
    size += std::ssize(bytes);
  };
  try {
    api.persist([&] {
      if (size > 0) request.headers = {{"Range", fmt::format("bytes={}-", size)}};
      if (size < artifact.size) api.send(request);
    });
  } catch (const RefusedError& refusal) {
    if (refusal.status() == 409) throw DamagedArtifact(refusal.what());
    throw;
  }
  file.close();
  if (!file) throw_errno("cannot write " + quote(artifact.path));
  if (digest.hex() != artifact.sha256) {
    throw DamagedArtifact(quote(artifact.path) + " does not have its digest; rerun the job that made it");
  }
}

}  // namespace

fs::path download_artifact(Api& api, int64_t job, int64_t attempt, const Artifact& artifact, const fs::path& folder) {
  check_artifact_path(artifact.path);
  auto segments = split(artifact.path, '/');
  for (auto& segment : segments) segment = url_encode(segment);
  fs::path path = folder / artifact.path;
  fs::create_directories(path.parent_path());
  const fs::path part = path.parent_path() / (".weft-" + random_hex(8));
  try {
    receive_artifact(api, fmt::format("/jobs/{}/artifacts/{}?attempt={}", job, join(segments, "/"), attempt), artifact,
                     part);
    if (artifact.executable) {
      fs::permissions(part, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add);
    }
    fs::rename(part, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(part, ignored);
    throw;
  }
  return path;
}

}  // namespace weft::client
