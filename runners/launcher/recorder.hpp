#pragma once

#include <optional>

#include "common/edge.hpp"
#include "runners/launcher/arch_profile.hpp"
#include "runners/launcher/desk_messages.hpp"
#include "runners/launcher/platform.hpp"

namespace weft::launcher {

/// Runs one command and writes its Edge to the costs folder, at the start and again at the end.
class Recorder {
 public:
  /// Writes the first line. Throws where the folder cannot be written to.
  Recorder(const fs::path& folder, const CommandLine& line, bool by_arch);

  Usage run(Words command, Values variables);
  void note(const Verdict& verdict);
  /// Writes the second line. Throws where it cannot.
  void finish(const Usage& usage);

 private:
  void write() const;
  void measure_output();

  fs::path folder_;
  bool by_arch_;
  Edge edge_;
  std::optional<ArchProfile> profile_;
  std::optional<ScratchFile> ccache_log_;
};

}  // namespace weft::launcher
