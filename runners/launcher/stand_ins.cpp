#include "runners/launcher/stand_ins.hpp"

#include <fmt/format.h>

#include "common/search_path.hpp"
#include "common/text.hpp"

namespace weft::launcher {
namespace {

bool is_stand_in_folder(const fs::path& folder) { return folder.filename() == kStandInFolder; }

// A stand-in's second line names its program.
std::string behind_stand_in(const std::string& word) {
  const auto program = find_on_path(word);
  if (!program || !is_stand_in_folder(program->parent_path())) return word;
  return split(read_file(*program), '\n').at(1).substr(2);
}

}  // namespace

bool is_c_compiler_name(std::string_view name) {
  const size_t version = name.find_last_not_of("0123456789.");
  if (version != std::string_view::npos && name[version] == '-') name = name.substr(0, version);
  return is_one_of(name.substr(name.rfind('-') + 1), {"cc", "c++", "gcc", "g++", "clang", "clang++"});
}

std::string shell_quoted(const std::string& text) { return "'" + join(split(text, '\''), R"('\'')") + "'"; }

std::string stand_in_script(const fs::path& weft, const fs::path& program) {
  return fmt::format("#!/bin/sh\n# {}\nexec {} launch {} \"$@\"\n", program.string(), shell_quoted(weft.string()),
                     shell_quoted(program.string()));
}

Words without_stand_ins(Words command) {
  while (command.size() > 2 && command[1] == "launch" && program_name(command[0]) == "weft" &&
         !command[2].starts_with('-')) {
    command.erase(command.begin(), command.begin() + 2);
  }
  for (auto& word : command) {
    if (word.starts_with('-')) break;
    word = behind_stand_in(word);
    if (program_name(word) != "ccache") break;
  }
  return command;
}

std::optional<fs::path> find_real_program(const std::string& name, const std::string& path_list) {
  const auto real = [&](const fs::path& candidate) {
    auto program = find_on_path(candidate.string());
    const bool disguised = program && name != "ccache" && fs::canonical(*program).filename() == "ccache";
    return disguised ? std::nullopt : program;
  };
  if (fs::path(name).has_parent_path()) {
    if (real(name)) return fs::absolute(name);
    if (!find_on_path(name)) return std::nullopt;
  }
  for (const auto& folder : split(path_list, ':')) {
    if (folder.empty() || is_stand_in_folder(folder)) continue;
    if (auto program = real(fs::path(folder) / fs::path(name).filename())) return program;
  }
  return std::nullopt;
}

std::string path_without_stand_ins() {
  Words folders = split(environment("PATH").value_or(""), ':');
  std::erase_if(folders, [](const std::string& folder) { return is_stand_in_folder(folder); });
  return join(folders, ":");
}

}  // namespace weft::launcher
