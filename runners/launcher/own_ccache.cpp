#include "runners/launcher/own_ccache.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/search_path.hpp"
#include "common/text.hpp"
#include "runners/launcher/inputs.hpp"
#include "runners/launcher/platform.hpp"

namespace weft::launcher {
namespace {

// In the command, or behind the compiler's name.
std::optional<fs::path> ccache_in(const CommandLine& line) {
  for (const auto& program : line.programs) {
    std::error_code missing;
    fs::path real = fs::canonical(find_on_path(program).value_or(""), missing);
    if (program_name(real.string()) == "ccache") return real;
  }
  return std::nullopt;
}

std::string ccache_setting(const fs::path& ccache, const std::string& name) {
  return std::string(trim(messages_of({ccache.string(), "--get-config", name})));
}

}  // namespace

Values guard_own_ccache(const Words& command, const CommandLine& line, std::optional<ScratchFile>& digest_file) {
  if (std::ranges::none_of(command, [](const auto& word) { return program_name(word).starts_with("nvcc"); })) return {};
  // A ccache that is not seen here may yet be in a wrapper script.
  Values without_ccache{{"CCACHE_DISABLE", "1"}};
  const auto ccache = ccache_in(line);
  if (line.driver != Driver::nvcc) {
    // Otherwise it is only a file whose name starts so.
    const bool runs_nvcc = std::ranges::any_of(command, [](const auto& word) { return program_name(word) == "nvcc"; });
    return runs_nvcc ? without_ccache : Values();
  }
  if (!ccache || line.kind != EdgeKind::compile) return without_ccache;
  try {
    const PortablePaths paths(ccache_setting(*ccache, "base_dir"));
    const CompileCommand compile = read_compile_command(line, paths);
    if (!compile.obstacle.empty()) return without_ccache;
    const Inputs inputs = scan_nvcc_inputs(line.programs.back(), compile, paths, NvccScan::whole);
    if (inputs.digest.empty()) return without_ccache;
    digest_file.emplace(fs::temp_directory_path() / fmt::format("weft-{}.inputs", unique_name()));
    write_file(digest_file->path(), inputs.digest);
    const std::string others = ccache_setting(*ccache, "extra_files_to_hash");
    return {{"CCACHE_EXTRAFILES", (others.empty() ? "" : others + ":") + digest_file->path().string()}};
  } catch (const std::exception&) {
    return without_ccache;
  }
}

}  // namespace weft::launcher
