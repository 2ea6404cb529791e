#include "runners/launcher/launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "runners/launcher/nvcc_inputs.hpp"
#include "runners/launcher/recorder.hpp"
#include "runners/launcher/warning.hpp"

namespace weft::launcher {
namespace {

template <typename Action>
void without_failing(std::string_view consequence, const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    warn(fmt::format("{}: {}", consequence, error.what()));
  }
}

// The trial compiles of CMake, Meson and Autoconf are no part of the build. Many are meant to fail.
bool is_trial(const CommandLine& line) {
  if (fs::path(line.source).stem() == "conftest" || fs::path(line.output).stem() == "conftest") return true;
  if (line.output.find("/meson-private/") != std::string::npos) return true;
  const std::string folder = fs::current_path().generic_string();
  return folder.find("/CMakeFiles/CMakeScratch/") != std::string::npos || folder.ends_with("/CMakeFiles/CMakeTmp");
}

bool profiles_by_arch() {
  const std::string profile = environment("WEFT_PROFILE").value_or("");
  if (!profile.empty() && profile != "arch")
    warn(fmt::format("WEFT_PROFILE is {}; the only profile is 'arch'", quote(profile)));
  return profile == "arch";
}

// A device link and a partial link give objects, which the options are not meant for.
bool is_final_link(const CommandLine& line) {
  return line.kind == EdgeKind::link && std::ranges::none_of(line.arguments, [](const std::string& word) {
           return word == "-dlink" || word == "--device-link" || word == "-r" || word == "-lib";
         });
}

// What came in a response file may be too long for a command line, so it goes back into one.
Words assemble(const CommandLine& line, std::optional<ScratchFile>& response_file) {
  Words command = line.programs;
  if (!line.had_response_file) {
    command.insert(command.end(), line.arguments.begin(), line.arguments.end());
    return command;
  }
  response_file.emplace(fs::temp_directory_path() / fmt::format("weft-{}.rsp", unique_name()));
  write_file(response_file->path(), join_response_file(line.arguments, line.driver));
  if (line.driver == Driver::nvcc) command.emplace_back("--options-file");
  command.push_back((line.driver == Driver::nvcc ? "" : "@") + response_file->path().string());
  return command;
}

}  // namespace

int launch(const Words& command, const LinkOptions& options) {
  CommandLine line;
  if (options.any()) {
    line = read_command_line(command);
  } else {
    without_failing("this command is not recorded", [&] { line = read_command_line(command); });
  }

  Words to_run = command;
  std::optional<ScratchFile> response_file;
  if (options.any() && is_final_link(line)) {
    if (Words arguments = rewrite_link(line, options); arguments != line.arguments) {
      line.arguments = std::move(arguments);
      to_run = assemble(line, response_file);
    }
  }

  std::optional<Recorder> recorder;
  without_failing("this command is not recorded", [&] {
    const std::string folder = environment("WEFT_COSTS").value_or("");
    if (!folder.empty() && line.kind != EdgeKind::other && !is_trial(line))
      recorder.emplace(folder, line, profiles_by_arch());
  });
  std::optional<ScratchFile> digest_file;
  const Values variables = guard_own_ccache(command, line, digest_file);
  const Usage usage = recorder ? recorder->run(to_run, variables) : run_command(to_run, variables);
  if (recorder) without_failing("this command's record is incomplete", [&] { recorder->finish(usage); });

  if (usage.exit_code == 0 && is_final_link(line)) {
    without_failing("the binary's size is not checked", [&] {
      if (!fs::is_regular_file(line.output)) return;
      if (const auto warning = relocation_warning(line.output)) warn(*warning);
    });
  }
  return usage.exit_code;
}

}  // namespace weft::launcher
