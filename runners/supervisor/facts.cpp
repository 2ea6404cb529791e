#include "runners/supervisor/facts.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "runners/supervisor/diagnosis/wording.hpp"

namespace weft::supervisor {
namespace {

constexpr int kExitOfTimeout = 124;
constexpr int kExitAfterSigkill = 137;

Diagnosis from_fact(Cause cause, std::string evidence) {
  return {cause, false, std::move(evidence), general_advice(cause)};
}

// The kernel's count covers other jobs on the machine too. It kills the largest process, so a job that stayed small
// and shows no sign of a kill was not the one.
bool killed_for_memory(const Facts& facts, const LogReading& log) {
  return facts.memory_kill && (facts.exit.code == kExitAfterSigkill || log.diagnosis.cause == Cause::out_of_memory ||
                               facts.peak_memory_bytes >= facts.memory_limit_bytes / 4);
}

Diagnosis from_signal(const std::string& signal, const LogReading& log) {
  const std::string evidence = "the command was ended by " + signal;
  if (signal == "SIGXCPU")
    return {Cause::timeout, false, evidence, "It used up its CPU time limit; raise `ulimit -t`."};
  if (signal == "SIGXFSZ") return {Cause::unknown, false, evidence, "A file passed its size limit; raise `ulimit -f`."};
  if (signal == "SIGKILL") {
    return {Cause::unknown, false, evidence,
            "The kernel counted no kill for memory. Look for what else sends it: systemd-oomd, a container's runtime, "
            "a watchdog or a person."};
  }
  if (signal == "SIGTERM" || signal == "SIGINT" || signal == "SIGHUP" || signal == "SIGPIPE") {
    return {Cause::unknown, false, evidence, "Something other than weft stopped it, or closed its output."};
  }
  if (!log.unfinished_tests.empty()) {
    return from_fact(Cause::test_failure, fmt::format("{} during the test {}", evidence, log.unfinished_tests.back()));
  }
  // A failed assertion or an uncaught exception is printed before the signal.
  if (!is_alarming(log.diagnosis.evidence)) return from_fact(Cause::crash, evidence);
  Diagnosis crash = from_fact(Cause::crash, fmt::format("{} after: {}", evidence, log.diagnosis.evidence));
  crash.evidence_offset = log.diagnosis.evidence_offset;
  return crash;
}

}  // namespace

Diagnosis weigh(const Facts& facts, const LogReading& log) {
  // A job that hangs after a kill or on a full disk hangs because of it.
  const bool stalled = facts.ended_by_weft && facts.ended_by_weft->cause == Cause::stalled;
  if (facts.ended_by_weft && !stalled) return *facts.ended_by_weft;
  if (killed_for_memory(facts, log)) {
    Diagnosis diagnosis = from_fact(
        Cause::out_of_memory, fmt::format("the kernel killed a process for lack of memory; the job peaked at {} of {}",
                                          format_size(facts.peak_memory_bytes), format_size(facts.memory_limit_bytes)));
    if (log.diagnosis.cause == Cause::out_of_memory) diagnosis.evidence_offset = log.diagnosis.evidence_offset;
    return diagnosis;
  }
  if (facts.full_disk) {
    if (log.diagnosis.cause == Cause::disk_full) return log.diagnosis;
    return from_fact(Cause::disk_full,
                     fmt::format("the disk that holds {} is full", display_text(facts.full_disk->string())));
  }
  if (stalled) {
    Diagnosis diagnosis = *facts.ended_by_weft;
    if (!log.unfinished_tests.empty())
      diagnosis.evidence += "; the test " + log.unfinished_tests.back() + " never finished";
    return diagnosis;
  }
  if (!facts.interruption.empty()) {
    return {Cause::unknown, false, fmt::format("weft received {} and passed it on", facts.interruption),
            "The job was cancelled, or its runner reached a time limit or shut down."};
  }
  // A program that runs out of memory or disk, or loses its GPU, often says so and then aborts.
  const Cause said = log.diagnosis.cause;
  const bool said_why = said == Cause::out_of_memory || said == Cause::disk_full || said == Cause::gpu_fault;
  if (!facts.exit.signal.empty() && !said_why) return from_signal(facts.exit.signal, log);

  Diagnosis diagnosis = log.diagnosis;
  if (diagnosis.cause != Cause::unknown) return diagnosis;
  if (!log.unfinished_tests.empty()) {
    return from_fact(Cause::test_failure,
                     fmt::format("exit code {} during the test {}", facts.exit.code, log.unfinished_tests.back()));
  }
  if (diagnosis.rule.empty()) {
    const std::string last_line = diagnosis.evidence.empty() ? " and no output" : " after: " + diagnosis.evidence;
    diagnosis.evidence = fmt::format("exit code {}{}", facts.exit.code, last_line);
    if (facts.exit.code == kExitOfTimeout) {
      diagnosis.advice = "weft did not end it. The `timeout` program exits with 124: look for one in the script.";
    }
  }
  return diagnosis;
}

}  // namespace weft::supervisor
