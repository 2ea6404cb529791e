#include "client/agent/transfers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "common/artifact.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

constexpr int kTransferTries = 5;
// Under the megabyte that proxies allow, however they count it.
constexpr size_t kSentPieceBytes = 960 << 10;
static_assert(kSentPieceBytes <= kArtifactPieceBytes);
// Each file of a batch is synced, and the reply must come within the request's timeout.
constexpr size_t kCommitBatch = 100;

Artifact send_file(Channel& channel, const std::string& attempt, const KeptFile& kept) {
  std::ifstream file(kept.file, std::ios::binary);
  if (!file) throw_errno("cannot read " + quote(kept.path));
  const bool executable = (fs::status(kept.file).permissions() & fs::perms::owner_exec) != fs::perms::none;
  Artifact artifact{kept.path, static_cast<int64_t>(fs::file_size(kept.file)), "", executable};
  Sha256 digest;
  std::string piece;
  for (int64_t offset = 0; offset < artifact.size; offset += std::ssize(piece)) {
    piece.resize(std::min<int64_t>(kSentPieceBytes, artifact.size - offset));
    if (!file.read(piece.data(), std::ssize(piece)))
      throw InputError(quote(kept.path) +
                       " shrank while it was uploaded; jobs share the source directory, so write it in WEFT_JOB_DIR");
    digest.add(piece);
    const std::string target =
        fmt::format("{}/artifacts?path={}&size={}&offset={}", attempt, url_encode(kept.path), artifact.size, offset);
    const Json reply = parse_json(channel.call({"PUT", target, {}, piece}).body, "the daemon's reply");
    // A restarted daemon has lost its place: the commit will refuse the file, and it is sent again.
    if (reply.at("size").get<int64_t>() < offset + std::ssize(piece)) break;
  }
  artifact.sha256 = digest.hex();
  return artifact;
}

void send_batch(Channel& channel, const std::string& attempt, std::vector<KeptFile> files) {
  for (int round = 0; !files.empty(); ++round) {
    if (round == kTransferTries)
      throw InputError(quote(files[0].path) + " did not arrive whole; is something still writing it?");
    Json sent = Json::array();
    for (const auto& file : files) sent.push_back(artifact_to_json(send_file(channel, attempt, file)));
    const Json reply = channel.post(attempt + "/artifacts", {{"artifacts", sent}}, std::chrono::minutes(5));
    const auto again = reply.at("again").get<std::vector<std::string>>();
    std::erase_if(files, [&](const KeptFile& file) { return std::ranges::count(again, file.path) == 0; });
  }
}

void fetch_input(Channel& channel, const std::string& target, const Artifact& artifact, const fs::path& path) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  Sha256 digest;
  int64_t size = 0;
  http::Request request;
  request.sink = [&](std::string_view bytes) {
    if (!(file << bytes)) throw_errno("cannot write the input " + quote(artifact.path));
    digest.add(bytes);
    size += std::ssize(bytes);
  };
  if (artifact.size > 0) {
    channel.call(request, [&](http::Request& next) { next.target = fmt::format("{}&offset={}", target, size); });
  }
  file.close();
  if (!file) throw_errno("cannot write the input " + quote(artifact.path));
  if (digest.hex() != artifact.sha256) {
    throw InputError(
        fmt::format("the input {} does not have its digest; rerun the job that made it", quote(artifact.path)));
  }
  if (artifact.executable) {
    fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  }
}

}  // namespace

void upload_artifacts(Channel& channel, const std::string& attempt, const std::vector<KeptFile>& files) {
  for (size_t at = 0; at < files.size(); at += kCommitBatch) {
    send_batch(channel, attempt, {files.begin() + at, files.begin() + std::min(files.size(), at + kCommitBatch)});
  }
}

void download_inputs(Channel& channel, const std::string& attempt, const fs::path& folder) {
  for (Json after = 0; !after.is_null();) {
    const Json page =
        parse_json(channel.call({"GET", attempt + "/inputs?after=" + dump_json(after)}).body, "the list of inputs");
    for (const auto& need : page.at("inputs")) {
      const auto name = need.at("name").get<std::string>();
      check_artifact_path(name);
      fs::create_directories(folder / name);
      for (const auto& listed : need.at("artifacts")) {
        const Artifact artifact = artifact_from_json(listed);
        const std::string target = fmt::format("{}/inputs/{}/{}?path={}", attempt, need.at("job").get<int64_t>(),
                                               need.at("attempt").get<int>(), url_encode(artifact.path));
        fetch_input(channel, target, artifact, folder / name / artifact.path);
      }
    }
    after = page.at("next");
  }
}

}  // namespace weft::client::agent
