#include "client/results/writer.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "client/agent/platform.hpp"
#include "client/results/folder.hpp"
#include "common/platform_name.hpp"
#include "common/revision.hpp"
#include "common/text.hpp"

namespace weft::client::results {

Writer::Writer(const fs::path& results, Record record)
    : record_(std::move(record)), place_(fs::absolute(results) / record_.name / record_.stamp.folder_name()) {
  const auto refuse = [&](const std::string& why) {
    return InputError({"--results"}, fmt::format("cannot write in {}: {}", quote(results.string()), why));
  };
  std::error_code error;
  if (fs::is_symlink(place_.parent_path(), error)) throw refuse(quote(record_.name) + " is a link; remove it");
  fs::create_directories(place_, error);
  if (error) throw refuse(error.message());
  log_.open(place_ / kLogFile, std::ios::binary);
  if (!log_) throw refuse(std::strerror(errno));
  record_.runner = resources_to_json(agent::runner_resources());
  record_.runner.update(Json{{"host", agent::host_name()}, {"platform", platform_name()}});
  record_.started_at = wall_clock();
}

int64_t Writer::add_to_log(std::string_view bytes) {
  log_ << bytes.substr(0, std::max<int64_t>(kMostLogBytes - log_bytes_, 0)) << std::flush;
  return log_bytes_ += std::ssize(bytes);
}

int64_t Writer::add_to_artifact(const std::string& path, int64_t offset, std::string_view bytes) {
  check_artifact_path(path);
  int64_t& size = unlisted_[path];
  artifact_bytes_ += offset + std::ssize(bytes) - size;
  size = offset + std::ssize(bytes);
  if (artifact_bytes_ > kMostArtifactBytes)
    throw InputError("an attempt's artifacts are limited to " + format_size(kMostArtifactBytes));
  const fs::path file = place_ / kArtifactsFolder / path;
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary | (offset == 0 ? std::ios::trunc : std::ios::app)) << bytes << std::flush))
    throw_errno("cannot write " + quote(path));
  return size;
}

bool Writer::commit_artifact(const Artifact& artifact) {
  if (artifact.size == 0) add_to_artifact(artifact.path, 0, "");
  const fs::path file = place_ / kArtifactsFolder / artifact.path;
  if (describe_file(file, artifact.path).sha256 != artifact.sha256) return false;
  if (artifact.executable) {
    fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  }
  if (unlisted_.erase(artifact.path) > 0) record_.artifacts.push_back(artifact);
  return true;
}

void Writer::add_costs(const Json& batch) {
  for (const Json& edge : batch.at("edges")) edges_.push_back(edge_from_json(edge));
  for (const Json& test : batch.at("tests")) tests_.push_back(test);
}

// As `weft launch` writes them, so that `weft costs` and `weft advise --costs` take the folder.
void Writer::write_costs() {
  const auto keep = [&](const std::string& name, const std::string& text) {
    write_file(place_ / name, text);
    record_.files.push_back(describe_file(place_ / name, name));
  };
  if (!tests_.empty()) keep(kTestsFile, dump_json(tests_) + '\n');
  if (edges_.empty()) return;
  reports::merge_edges(edges_);
  record_.costs = reports::summary_to_json(reports::summarise(edges_));
  std::string lines;
  for (const Edge& edge : edges_) lines += dump_json(edge_to_json(edge)) + '\n';
  keep(std::string(kEdgeFile), lines);
}

void Writer::finish(protocol::Report report, bool allowed_failure, bool unfinished) {
  log_.close();
  const Artifact log = describe_file(place_ / kLogFile, kLogFile);
  record_.files.push_back(log);
  report.details["log_bytes"] = log.size;
  report.details["log_exact"] = log.size == log_bytes_ && member_or(report.details, "log_exact", true);
  if (log.size != log_bytes_) {
    report.details["warnings"].push_back(fmt::format("only the first {} of its log were kept", format_size(log.size)));
  }
  for (const auto& [path, size] : unlisted_) {
    std::error_code never_made;
    fs::remove(place_ / kArtifactsFolder / path, never_made);
  }
  write_costs();
  // An earlier job may have checked out another commit.
  if (const auto ran = revision_from_json(member_or(report.details, "revision", Json())))
    record_.origin.commit = ran->commit;
  record_.ended_at = wall_clock();
  record_.report = std::move(report);
  record_.allowed_failure = allowed_failure;
  record_.unfinished = unfinished;
  write_file(place_ / kRecordFile, record_to_text(record_));
}

}  // namespace weft::client::results
