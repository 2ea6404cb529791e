#pragma once

#include <functional>
#include <memory>

#include "runners/launcher/compile_command.hpp"
#include "runners/launcher/desk_messages.hpp"
#include "runners/launcher/inputs.hpp"
#include "runners/launcher/job_link.hpp"
#include "runners/launcher/platform.hpp"

namespace weft::launcher {

/// The job's compile desk, if the job has `cache`.
std::optional<DeskAddress> find_desk();

/// A compile's or link's turn at the desk.
class Ticket {
 public:
  using Runner = std::function<Usage(const Words& command, const Values& variables)>;

  /// Returns once the command may start. Throws where the desk cannot be reached.
  /// With an `obstacle`, the command is admitted and its result is not stored.
  Ticket(const DeskAddress& desk, const CommandLine& line, std::string obstacle);

  bool nested() const { return terms_.nested; }

  /// Compiles through ccache and the store; where that cannot be done, calls `as_given`.
  Usage run(const Runner& runner, const std::function<Usage()>& as_given);
  const Verdict& verdict() const { return verdict_; }

 private:
  void describe_compile(Request& request);
  std::optional<Usage> run_through_ccache(const Runner& runner, Result& result);
  Inputs inputs() const;
  Values ccache_variables() const;

  const CommandLine& line_;
  fs::path folder_;
  PortablePaths paths_;
  CompileCommand command_;
  fs::path compiler_;
  fs::path ccache_;
  DeskLink link_;
  Terms terms_;
  Verdict verdict_;
};

}  // namespace weft::launcher
