// Usage: write_reference WEFTD_HELP_FILE SHARE_FOLDER
#include <fstream>
#include <iostream>

#include "common/files.hpp"
#include "common/text.hpp"
#include "packaging/reference/reference.hpp"

namespace weft::reference {
namespace {

// "-h, --help  Print this help" or "--data DIR  Where everything is kept"
Option option_from_help(std::string_view line) {
  const size_t gap = line.find("  ");
  Option option{.help = std::string(trim(line.substr(gap)))};
  for (const auto& word : split(line.substr(0, gap), ' ')) {
    std::string& part = word.starts_with('-') ? option.names : option.value;
    part += word;
  }
  return option;
}

// weftd has no table of options but its help.
Command daemon_from_help(const std::string& help) {
  Command daemon{.name = "weftd", .summary = "Schedule build matrices, and serve weft's API and dashboard"};
  daemon.options.push_back({"backup FOLDER",
                            "",
                            "Copy the data folder, even of a running daemon, to a new folder",
                            false,
                            false,
                            {"backup"}});
  std::string section;
  for (const auto& line : split(help, '\n')) {
    if (!line.starts_with(' ')) {
      section = line;
    } else if (section == "Options:") {
      daemon.options.push_back(option_from_help(trim(line)));
    } else if (section == "Examples:") {
      daemon.examples.emplace_back(trim(line));
    }
  }
  return daemon;
}

void write_text(const fs::path& path, const std::string& text) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

void write_all(const Command& daemon, const fs::path& share) {
  const auto commands = client::all_commands();
  for (const auto& command : commands) {
    write_text(share / "man/man1" / ("weft-" + command.name + ".1"), command_page("weft " + command.name, command));
  }
  write_text(share / "man/man1/weft.1", overview_page(commands));
  write_text(share / "man/man1/weftd.1", command_page("weftd", daemon));
  write_text(share / "bash-completion/completions/weft", bash_completion(commands, daemon));
  fs::create_symlink("weft", share / "bash-completion/completions/weftd");
  // Debian's zsh reads the first under /usr; every zsh reads the second under /usr/local.
  for (const char* folder : {"zsh/vendor-completions", "zsh/site-functions"}) {
    write_text(share / folder / "_weft", zsh_completion(commands, daemon));
  }
}

}  // namespace
}  // namespace weft::reference

int main(int argc, char** argv) {
  try {
    if (argc != 3) throw std::runtime_error("takes the file of `weftd --help`, and the folder to write");
    weft::reference::write_all(weft::reference::daemon_from_help(weft::read_file(argv[1])), argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "write_reference: " << error.what() << '\n';
    return 1;
  }
}
