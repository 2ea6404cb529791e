#include <fmt/format.h>
#include <getopt.h>

#include <array>
#include <cstdio>
#include <map>

#include "common/text.hpp"
#include "daemon/operation/backup.hpp"
#include "daemon/operation/check.hpp"
#include "daemon/operation/data_folder.hpp"
#include "daemon/serve.hpp"

namespace weft::daemon {
namespace {

constexpr std::string_view kHelp =
    R"(weftd schedules build matrices, keeps their logs and timings, and serves the API and the dashboard.

Usage: weftd [OPTIONS]
       weftd backup FOLDER [OPTIONS]
       weftd check [FOLDER] [OPTIONS]

Commands:
  backup FOLDER       Copy the data folder to a new one, also while it is in use
  check [FOLDER]      Read the data folder or a backup through, and list what is damaged

Options:
  --config FILE       Pools and settings (default: one local pool)
  --data DIR          Where everything is kept (default: WEFT_HOME, else $XDG_STATE_HOME/weft)
  --listen HOST:PORT  The address (default: 127.0.0.1:7420); port 0 takes a free one
  --behind-proxy      Allow plain HTTP off loopback, because a proxy in front does TLS
  --check             Start nothing; fail if the configuration is wrong or this machine lacks something for it
  --version           Print the version
  -h, --help          Print this help

Examples:
  weftd --config weftd.yml --data /var/lib/weft
  weftd backup /backups/weft-monday --data /var/lib/weft
  weftd check /backups/weft-monday
)";

constexpr std::array<option, 8> kOptions{{{"config", required_argument, nullptr, 'c'},
                                          {"data", required_argument, nullptr, 'd'},
                                          {"listen", required_argument, nullptr, 'l'},
                                          {"behind-proxy", no_argument, nullptr, 'p'},
                                          {"check", no_argument, nullptr, 'k'},
                                          {"version", no_argument, nullptr, 'v'},
                                          {"help", no_argument, nullptr, 'h'},
                                          {}}};

std::map<int, std::string> read_options(int argc, char** argv) {
  std::map<int, std::string> given;
  for (int letter = 0; (letter = getopt_long(argc, argv, ":h", kOptions.data(), nullptr)) != -1;) {
    if (letter == ':') throw InputError(quote(argv[optind - 1]) + " needs a value; see `weftd --help`");
    if (letter == '?') throw InputError("there is no option " + quote(argv[optind - 1]) + "; see `weftd --help`");
    given[letter] = optarg == nullptr ? "" : optarg;
  }
  return given;
}

// It fails for what the machine lacks too, since a restart that follows it would take a working daemon down.
void check(const Config& config) {
  const auto found = obstacles(config);
  for (const auto& obstacle : found) fmt::print(stderr, "weftd: {}\n", obstacle);
  if (!found.empty()) throw std::runtime_error("the file is well formed, but cannot be used here until that is mended");
  fmt::print("the configuration is valid, with {}\n", counted(config.pools.size(), "pool"));
}

void read_through(const fs::path& data) {
  const auto print = [](const std::string& damage) { fmt::print("{}\n", display_text(damage)); };
  const CheckedCounts counts = check_data(data, ArtifactFiles::Depth::digest, print);
  const std::string read = fmt::format("{}, {} and {}", counted(counts.runs, "run"), counted(counts.logs, "log"),
                                       counted(counts.artifacts, "artifact"));
  if (counts.damaged > 0) throw std::runtime_error(fmt::format("{} in {}", counted(counts.damaged, "fault"), read));
  fmt::print("nothing is damaged in {}\n", read);
}

// A copy of damaged data is better than none, so it stays; but nobody must take it for whole.
void make_backup(const fs::path& data, const fs::path& target) {
  back_up(data, target);
  const auto print = [](const std::string& damage) { fmt::print(stderr, "weftd: {}\n", display_text(damage)); };
  if (const int64_t damaged = check_data(target, ArtifactFiles::Depth::size, print).damaged; damaged > 0) {
    throw std::runtime_error(fmt::format("{} was made, and has {}; run `weftd check` on the original", target.string(),
                                         counted(damaged, "fault")));
  }
  fmt::print("backed up; to restore, run: weftd --data {}\n", target.string());
}

void run(int argc, char** argv) {
  auto given = read_options(argc, argv);
  const std::vector<std::string> words(argv + optind, argv + argc);
  if (given.contains('h')) return fmt::print("{}", kHelp);
  if (given.contains('v')) return fmt::print("weftd {}\n", WEFT_VERSION);
  Config config = load_config(given.contains('c') ? std::optional<fs::path>(given['c']) : std::nullopt);
  if (given.contains('l')) config.listen = parse_address(given['l'], {"--listen"});
  if (given.contains('p')) config.behind_proxy = true;
  for (const PoolConfig& pool : config.pools) {
    for (const auto& warning : pool.warnings) fmt::print(stderr, "weftd: warning: {}\n", warning);
  }
  if (given.contains('k')) return check(config);
  const bool checks = !words.empty() && words[0] == "check";
  if (checks && words.size() > 2) throw InputError("check takes one folder: weftd check FOLDER");
  if (checks && words.size() == 2) return read_through(words[1]);
  const fs::path data = given.contains('d') ? fs::path(given['d']) : config.data ? *config.data : default_data_folder();
  if (words.empty()) return serve(std::move(config), data);
  if (checks) return read_through(data);
  if (words[0] != "backup") throw InputError("there is no command " + quote(words[0]) + "; see `weftd --help`");
  if (words.size() != 2) throw InputError("backup takes one new folder: weftd backup FOLDER --data DIR");
  make_backup(data, words[1]);
}

}  // namespace
}  // namespace weft::daemon

int main(int argc, char** argv) {
  try {
    weft::daemon::run(argc, argv);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weftd: %s\n", error.what());
    return dynamic_cast<const weft::InputError*>(&error) != nullptr ? 2 : 1;
  }
}
