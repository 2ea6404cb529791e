#include "runners/launcher/ticket.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/search_path.hpp"
#include "common/text.hpp"
#include "runners/launcher/compiler_parts.hpp"
#include "runners/launcher/scratch_file.hpp"
#include "runners/launcher/stand_ins.hpp"

namespace weft::launcher {
namespace {

fs::path desk_folder() { return environment(kDeskVariable).value_or(""); }

PortablePaths paths_for(const DeskAddress& desk) {
  if (const auto base = environment("CCACHE_BASEDIR")) return PortablePaths(*base);
  return {desk.session_folder, desk.source_folder, desk_folder()};
}

// ccache names the outcome in its log of statistics, after a line with the source.
std::string reason_in_log(const fs::path& log) {
  for (std::string line : split(fs::exists(log) ? read_file(log) : "", '\n')) {
    const bool routine = line.ends_with("_miss") || line.ends_with("_read_hit") || line.ends_with("_storage_hit") ||
                         line.ends_with("_write");
    if (line.empty() || line.starts_with('#') || routine) continue;
    std::ranges::replace(line, '_', ' ');
    return "ccache: " + line;
  }
  return "ccache does not store it";
}

}  // namespace

std::optional<DeskAddress> find_desk() {
  if (desk_folder().empty()) return std::nullopt;
  return unpack<DeskAddress>(read_file(desk_folder() / kDeskFile));
}

Ticket::Ticket(const DeskAddress& desk, const CommandLine& line, std::string obstacle)
    : line_(line), folder_(desk_folder()), paths_(paths_for(desk)), link_(desk.port) {
  change_variable("PATH", path_without_stand_ins().c_str());
  Request request{.token = desk.token,
                  .process = own_process(),
                  .directory = fs::current_path().string(),
                  .base_folder = paths_.base().string(),
                  .place = paths_.masked(fs::current_path().string()),
                  .output = paths_.output_name(line.output),
                  .source = paths_.relative(line.source),
                  .obstacle = std::move(obstacle)};
  if (line.kind == EdgeKind::link) request.obstacle = "it compiles and links in one command";
  if (request.obstacle.empty()) describe_compile(request);
  command_.obstacle = request.obstacle;
  terms_ = unpack<Terms>(link_.ask(pack(request)));
}

void Ticket::describe_compile(Request& request) {
  const auto refuse = [&](std::string reason) { request.obstacle = std::move(reason); };
  const std::string path = environment("PATH").value_or("");
  for (size_t at = 0; at + 1 < line_.programs.size(); ++at) {
    if (program_name(line_.programs[at]) != "ccache") return refuse("it goes through " + line_.programs[at]);
    ccache_ = find_real_program(line_.programs[at], path).value_or("");
  }
  if (environment("CCACHE_DISABLE")) return refuse("CCACHE_DISABLE is set");
  if (ccache_.empty()) ccache_ = find_real_program("ccache", path).value_or("");
  request.lacks_ccache = ccache_.empty() || !ccache_will_do(ccache_, folder_);
  if (request.lacks_ccache) return refuse("the runner has no ccache 4.7 or later");

  command_ = read_compile_command(line_, paths_);
  if (!command_.obstacle.empty()) return refuse(command_.obstacle);
  compiler_ = find_real_program(line_.programs.back(), path).value_or("");
  CompilerParts parts =
      compiler_.empty() ? CompilerParts() : compiler_parts(compiler_, line_.driver, command_, folder_);
  if (parts.version.empty()) return refuse("its compiler is not gcc, clang or nvcc");
  request.flags = command_.flags;
  request.search_folders = command_.search_folders;
  request.compiler_version = compiler_.filename().string() + ": " + parts.version;
  request.compiler_files = std::move(parts.files);
  std::ranges::copy(command_.option_files, std::back_inserter(request.compiler_files));
}

Values Ticket::ccache_variables() const {
  // The longest silence that ccache allows.
  constexpr const char* kAttributes = "|connect-timeout=60000|operation-timeout=60000|helper=_builtin_";
  return {{"CCACHE_CONFIGPATH", "/dev/null"},
          {"CCACHE_DIR", (folder_ / "ccache").string()},
          {"CCACHE_TEMPDIR", (folder_ / "ccache").string()},
          {"CCACHE_REMOTE_STORAGE", terms_.url + kAttributes},
          {"CCACHE_REMOTE_ONLY", "1"},
          {"CCACHE_NOSTATS", "1"},
          {"CCACHE_BASEDIR", paths_.base().string()},
          {"CCACHE_NOHASHDIR", "1"},
          {"CCACHE_COMPILERCHECK", "string:" + terms_.compiler_digest},
          // weft's digest covers all that ccache would find by reading the headers.
          {"CCACHE_NODIRECT", "1"},
          // A fresh checkout's files are all new. The desk stores nothing whose files changed during the compile.
          {"CCACHE_SLOPPINESS", "include_file_ctime,include_file_mtime,locale"}};
}

Inputs Ticket::inputs() const {
  if (!terms_.inputs_digest.empty()) return {.digest = terms_.inputs_digest};
  if (line_.driver != Driver::nvcc) return scan_inputs(compiler_.string(), command_, paths_);
  // The quick scan is checked against the compile's own list, which must then be whole.
  const NvccScan how = command_.lists_system_headers ? NvccScan::directives : NvccScan::whole;
  return scan_nvcc_inputs(compiler_.string(), command_, paths_, how);
}

std::optional<Usage> Ticket::run_through_ccache(const Runner& runner, Result& result) {
  Inputs read = inputs();
  result = {.obstacle = read.obstacle, .files = std::move(read.files), .inputs_digest = read.digest};
  if (!read.obstacle.empty()) return std::nullopt;

  const std::string stem = (folder_ / unique_name()).string();
  const ScratchFile log(stem + ".log");
  const ScratchFile own_list(stem + ".d");
  const ScratchFile digest(stem + ".inputs");
  write_file(digest.path(), result.inputs_digest);
  Values variables = ccache_variables();
  variables.emplace_back("CCACHE_STATSLOG", log.path().string());
  variables.emplace_back("CCACHE_EXTRAFILES", digest.path().string());
  // With the digest, ccache need not preprocess.
  if (find_on_path("true")) variables.emplace_back("CCACHE_PREFIX_CPP", "true");
  if (line_.driver == Driver::nvcc) variables.emplace_back("CCACHE_COMPILERTYPE", "nvcc");
  // The runner's own settings could loosen the keys.
  for (const auto& name : variable_names()) {
    if (name.starts_with("CCACHE_") && name != "CCACHE_LOGFILE") change_variable(name, nullptr);
  }

  const std::string list = command_.dependency_file.empty() ? own_list.path().string() : command_.dependency_file;
  Words command{ccache_.string(), compiler_.string()};
  const Words rest{command_.lists_system_headers ? "-MD" : "-MMD", "-MF", list, "-c", command_.source};
  for (const Words& more : {command_.options, command_.output_options, rest})
    command.insert(command.end(), more.begin(), more.end());
  const Usage usage = runner(command, variables);

  result.obstacle = reason_in_log(log.path());
  // The desk stores nothing whose files it is not told.
  const bool was_scanned = line_.driver == Driver::nvcc && !result.files.empty();
  if (usage.exit_code == 0 && was_scanned && !has_all_of(result.files, list))
    result = {.obstacle = "nvcc -M does not list all its files"};
  return usage;
}

Usage Ticket::run(const Runner& runner, const std::function<Usage()>& as_given) {
  Usage usage;
  do {
    Result result;
    std::optional<Usage> cached;
    const auto start = std::chrono::steady_clock::now();
    try {
      if (command_.obstacle.empty() && !terms_.url.empty()) cached = run_through_ccache(runner, result);
    } catch (const std::exception& error) {
      result = {.obstacle = error.what()};
    }
    usage = cached ? *cached : as_given();
    // With the time of the scan.
    usage.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    result.exit_code = usage.exit_code;
    result.seconds = usage.seconds;
    result.peak_memory_bytes = usage.peak_memory_bytes;
    try {
      verdict_ = unpack<Verdict>(link_.ask(pack(result)));
    } catch (const std::exception&) {
      verdict_ = {};  // the command's own outcome stands
    }
  } while (verdict_.again);
  usage.seconds = std::max(0.0, usage.seconds - verdict_.seconds_waited);
  usage.peak_memory_bytes = std::max(usage.peak_memory_bytes, verdict_.peak_memory_bytes);
  return usage;
}

}  // namespace weft::launcher
