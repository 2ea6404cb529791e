// A runner gets its agent from the daemon that it will work for, so the two always speak one protocol.
#include <fmt/format.h>

#include <algorithm>

#include "common/platform_name.hpp"
#include "common/text.hpp"
#include "daemon/api/downloads.hpp"
#include "daemon/base/file_digests.hpp"
#include "daemon/services.hpp"

namespace weft::daemon {
namespace {

fs::path agent_for_platform(const Services& services, const std::string& platform) {
  const std::vector<std::string> known{"linux-64", "linux-aarch64", "osx-64", "osx-arm64", "win-64"};
  if (std::ranges::count(known, platform) == 0) {
    throw ApiError(404, fmt::format("there is no platform {}; {}", quote(platform), suggest(platform, known)));
  }
  const fs::path relative = fs::path("agents") / platform / (platform == "win-64" ? "weft.exe" : "weft");
  std::error_code unknown;
  const fs::path installed = fs::read_symlink("/proc/self/exe", unknown).parent_path() / "../lib/weft";
  for (const fs::path& file : {services.data / relative, installed / relative,
                               platform == platform_name() ? agent_program(services.config) : fs::path()}) {
    if (fs::is_regular_file(file, unknown)) return fs::canonical(file);
  }
  throw ApiError(404, fmt::format("this daemon has no agent for {}; put one at {} in its data folder", platform,
                                  relative.string()));
}

Response download_agent(const Services& services, FileDigests& digests, std::string_view name) {
  constexpr std::string_view kSuffix = ".sha256";
  const bool wants_digest = name.ends_with(kSuffix);
  if (wants_digest) name.remove_suffix(kSuffix.size());
  const fs::path file = agent_for_platform(services, std::string(name));
  const std::string program = name == "win-64" ? "weft.exe" : "weft";
  if (wants_digest) return {200, {{"Content-Type", "text/plain"}}, fmt::format("{}  {}\n", digests.of(file), program)};
  Response response{200, {{"Content-Type", "application/octet-stream"}}};
  stream_file(response, file, {0, static_cast<int64_t>(fs::file_size(file))});
  return response;
}

}  // namespace

void add_agent_download_routes(Routes& routes, Services& services) {
  routes.push_back({"GET", "/agent/download/{name}", Scope::anyone,
                    [&services, digests = std::make_shared<FileDigests>()](Call& call) {
                      return download_agent(services, *digests, call.part("name"));
                    },
                    Crew::digest});
}

}  // namespace weft::daemon
