#include "client/exec/execution_upload.hpp"

#include <fmt/format.h>

#include "client/api/api.hpp"
#include "client/ci_environment.hpp"
#include "client/exec/passthrough.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::exec {
namespace {

constexpr int64_t kMostHeadBytes = 256 << 20;
constexpr size_t kTailBytes = 1 << 20;
constexpr size_t kUploadBytes = 512 << 10;
constexpr std::chrono::seconds kDaemonPatience{5};

Json execution_of(const ExecutionName& name, Time started_at) {
  const std::string workflow = first_set({"GITHUB_WORKFLOW", "BUILD_DEFINITIONNAME"});
  Json body{{"name", !name.run.empty()   ? name.run
                     : !workflow.empty() ? workflow
                                         : "exec"},
            {"task", name.task},
            {"matrix", values_to_json(name.matrix)},
            {"started_at", format_time(started_at)}};
  const auto add = [&](const char* key, const std::string& value) {
    if (!value.empty()) body[key] = value;
  };
  add("repository", first_set({"GITHUB_REPOSITORY", "BUILD_REPOSITORY_NAME"}));
  add("commit", first_set({"GITHUB_SHA", "BUILD_SOURCEVERSION"}));
  return body;
}

}  // namespace

ExecutionUpload::ExecutionUpload() : head_(open_temporary_file(), std::fclose) {
  if (head_) std::setvbuf(head_.get(), nullptr, _IONBF, 0);
}

void ExecutionUpload::keep(std::string_view bytes) {
  const bool whole_so_far = head_ && head_bytes_ == total_bytes_ && head_bytes_ < kMostHeadBytes;
  const size_t written = whole_so_far ? std::fwrite(bytes.data(), 1, bytes.size(), head_.get()) : 0;
  head_bytes_ += static_cast<int64_t>(written);
  total_bytes_ += static_cast<int64_t>(bytes.size());
  tail_.append(bytes.substr(written));
  if (tail_.size() > 2 * kTailBytes) tail_.erase(0, tail_.size() - kTailBytes);
}

std::string ExecutionUpload::send(const ExecutionName& name, const supervisor::Outcome& outcome) {
  try {
    return "reported as " + display_text(upload(name, outcome));
  } catch (const std::exception& error) {
    return "not reported to the daemon: " + display_text(error.what());
  }
}

std::string ExecutionUpload::upload(const ExecutionName& name, const supervisor::Outcome& outcome) {
  const int64_t dropped = total_bytes_ - head_bytes_ - static_cast<int64_t>(tail_.size());
  if (dropped > 0) tail_.insert(0, fmt::format("\nweft: {} bytes of this log were not kept\n", dropped));
  protocol::Report report = to_report(outcome);
  report.details["log_exact"] = dropped == 0;
  if (dropped > 0) report.details["evidence_offset"] = nullptr;
  Json execution = execution_of(name, started_at_);
  execution["report"] = protocol::encode(report);

  Api api = Api::connect();
  const auto call = [&](const char* method, const std::string& path, const char* type, std::string_view body) {
    const http::Headers headers{{"Content-Type", type}, {"Idempotency-Key", random_hex(16)}};
    return api.decode(api.send({.method = method,
                                .target = path,
                                .headers = headers,
                                .body = body,
                                .timeout = kDaemonPatience,
                                .repeatable = true}));
  };
  const Json created = call("POST", "/executions", "application/json", dump_json(execution));
  int64_t offset = 0;
  const auto put = [&](std::string_view bytes, bool last) {
    call("PUT",
         fmt::format("/executions/{}/log?offset={}{}", created.at("job").get<int64_t>(), offset, last ? "&end=1" : ""),
         "application/octet-stream", bytes);
    offset += static_cast<int64_t>(bytes.size());
  };
  std::string piece(kUploadBytes, '\0');
  if (head_ && std::fseek(head_.get(), 0, SEEK_SET) != 0) throw_errno("cannot read the kept log");
  while (const size_t count = offset < head_bytes_ ? std::fread(piece.data(), 1, piece.size(), head_.get()) : 0) {
    put({piece.data(), count}, false);
  }
  std::string_view rest = tail_;
  for (; rest.size() > kUploadBytes; rest.remove_prefix(kUploadBytes)) put(rest.substr(0, kUploadBytes), false);
  put(rest, true);
  return member_or<std::string>(created, "url", api.url());
}

}  // namespace weft::client::exec
