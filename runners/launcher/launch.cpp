#include "runners/launcher/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "runners/launcher/own_ccache.hpp"
#include "runners/launcher/recorder.hpp"
#include "runners/launcher/stand_ins.hpp"
#include "runners/launcher/ticket.hpp"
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

// `weft launch make all` reads as a link too, and must not hold a core.
bool runs_a_compiler(const CommandLine& line) {
  return line.kind == EdgeKind::compile || line.driver != Driver::gnu ||
         is_c_compiler_name(program_name(line.programs.back())) || std::ranges::any_of(line.arguments, is_object_file);
}

// One that reads its standard input could not be run a second time.
std::unique_ptr<Ticket> wait_for_turn(const CommandLine& line, bool by_arch) {
  if (!runs_a_compiler(line) || std::ranges::count(line.arguments, "-") > 0) return nullptr;
  const auto desk = find_desk();
  if (!desk) return nullptr;
  return std::make_unique<Ticket>(*desk, line, by_arch && line.driver == Driver::nvcc ? "WEFT_PROFILE is set" : "");
}

int run_recipes(const Words& command) {
  Values variables;
  without_failing("the recipe builds without the compile store", [&] {
    if (const auto desk = find_desk())
      variables.emplace_back("PATH", desk->recipe_hook_folder + ":" + environment("PATH").value_or(""));
  });
  return run_command(command, variables).exit_code;
}

// `command` is what `line` was read from, or a link that has been rewritten.
Usage run_and_record(const Words& command, const CommandLine& line) {
  std::unique_ptr<Ticket> ticket;
  std::optional<Recorder> recorder;
  without_failing("this command is not recorded", [&] {
    if (line.kind == EdgeKind::other || is_trial(line, fs::current_path())) return;
    const std::string folder = environment("WEFT_COSTS").value_or("");
    const bool by_arch = !folder.empty() && profiles_by_arch();
    without_failing("this command runs without the compile store", [&] { ticket = wait_for_turn(line, by_arch); });
    if (ticket && ticket->nested()) return ticket.reset();
    if (!folder.empty()) recorder.emplace(folder, line, by_arch);
  });
  const auto run = [&](const Words& words, const Values& variables) {
    return recorder ? recorder->run(words, variables) : run_command(words, variables);
  };
  const auto as_given = [&] {
    std::optional<ScratchFile> digest_file;
    return run(command, guard_own_ccache(command, line, digest_file));
  };
  const Usage usage = ticket ? ticket->run(run, as_given) : as_given();
  if (recorder && ticket) recorder->note(ticket->verdict());
  if (recorder) without_failing("this command's record is incomplete", [&] { recorder->finish(usage); });
  return usage;
}

}  // namespace

bool is_trial(const CommandLine& line, const fs::path& directory) {
  if (fs::path(line.source).stem() == "conftest" || fs::path(line.output).stem() == "conftest") return true;
  if (fs::path(line.source).stem().string().ends_with("CompilerId")) return true;
  // nvcc's own calls of the host compiler, as CMake identifies it.
  if (directory.filename() == "CompilerIdCUDA") return true;
  const std::string places = directory.generic_string() + "/ " + line.output;
  return std::ranges::any_of(
      std::array{"/meson-private/", "/CMakeFiles/CMakeScratch/", "/CMakeFiles/CMakeTmp/", "/CMakeFiles/_CMakeLTOTest-"},
      [&](const char* part) { return places.find(part) != std::string::npos; });
}

bool runs_recipes(const std::string& program) { return program_name(program) == "rattler-build"; }

int launch(const Words& given, const LinkOptions& options) {
  Words command = given;
  without_failing("this command is not recorded", [&] {
    adopt_job_variables();
    command = without_stand_ins(given);
  });
  if (runs_recipes(command[0])) return run_recipes(command);

  CommandLine line;
  if (options.any()) {
    line = read_command_line(command);
  } else {
    without_failing("this command is not recorded", [&] { line = read_command_line(command); });
  }
  std::optional<ScratchFile> response_file;
  if (options.any() && is_final_link(line)) {
    if (Words arguments = rewrite_link(line, options); arguments != line.arguments) {
      line.arguments = std::move(arguments);
      command = assemble(line, response_file);
    }
  }
  const Usage usage = run_and_record(command, line);

  if (usage.exit_code == 0 && is_final_link(line)) {
    without_failing("the binary's size is not checked", [&] {
      if (!fs::is_regular_file(line.output)) return;
      if (const auto warning = relocation_warning(line.output)) warn(*warning);
    });
  }
  return usage.exit_code;
}

}  // namespace weft::launcher
