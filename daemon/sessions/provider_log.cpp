#include "daemon/sessions/provider_log.hpp"

#include "common/log_lines.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/log_scanner.hpp"

namespace weft::daemon {

bool store_provider_log(LogStore& logs, AttemptKey key, protocol::Report& report,
                        const std::function<void(const pools::ByteSink&)>& fetch) {
  report.details["log_exact"] = false;
  const bool undiagnosed = report.state == State::failed && report.cause.value_or(Cause::unknown) == Cause::unknown;
  supervisor::LogScanner scanner;
  supervisor::LineJoiner lines;
  const supervisor::LineJoiner::Sink scan = [&](std::string_view block, int64_t at) { scanner.feed(block, at); };
  int64_t offset = 0;
  bool fetched = true;
  try {
    fetch([&](std::string_view bytes) {
      for (size_t at = 0; at < bytes.size(); at += kLogFrameBytes) {
        logs.append(key, offset + static_cast<int64_t>(at), bytes.substr(at, kLogFrameBytes));
      }
      if (undiagnosed) lines.feed(bytes, offset, scan);
      offset += static_cast<int64_t>(bytes.size());
    });
  } catch (const pools::PoolError& error) {
    if (error.retry_after()) throw;
    report.details["warnings"].push_back(std::string("the provider gave no log: ") + error.what());
    fetched = false;
  }
  logs.finish(key);
  report.details["log_bytes"] = offset;
  if (!undiagnosed || !fetched) return fetched;
  lines.finish(scan);
  const supervisor::LogReading reading = scanner.finish();
  const supervisor::Diagnosis& found = reading.diagnosis;
  report.cause = found.cause;
  report.retry = found.retry;
  report.advice = found.advice;
  report.details["unfinished_tests"] = reading.unfinished_tests;
  if (found.within) report.details["within"] = to_string(*found.within);
  // With no line that ends the failed step, the evidence would come from the provider's own clean-up.
  const bool says_nothing = found.rule.empty() || is_generic_line(found.evidence);
  if (found.cause == Cause::unknown && says_nothing && !report.evidence.empty()) return true;
  report.evidence = found.evidence;
  report.details["evidence_offset"] = or_null(found.evidence_offset);
  return true;
}

}  // namespace weft::daemon
