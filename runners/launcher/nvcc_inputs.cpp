#include "runners/launcher/nvcc_inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "common/crypto.hpp"
#include "common/search_path.hpp"
#include "common/text.hpp"
#include "runners/launcher/dependencies.hpp"
#include "runners/launcher/platform.hpp"

namespace weft::launcher {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;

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

// The text shows which branches were taken, which the files alone do not: `__has_include` reads none.
void add_pass(Sha256& digest, const fs::path& pass) {
  std::ifstream file(pass, std::ios::binary);
  for (std::string line; std::getline(file, line);) {
    // A line marker has a path as this job spells it. The files count by their portable names instead.
    if (line.starts_with("# ")) line.erase(0, line.rfind('"') + 1);
    digest.add(line += '\n');
  }
  if (!file.eof()) throw InputError("cannot read " + pass.string());
}

}  // namespace

NvccInputs read_nvcc_inputs(const std::string& nvcc, const CompileCommand& command, const PortablePaths& paths,
                            NvccScan scan) {
  const ScratchFile folder(fs::temp_directory_path() / ("weft-" + unique_name()));
  const fs::path list = folder.path() / "list";
  const fs::path kept = folder.path() / "passes";
  fs::create_directories(kept);
  Words ask{nvcc};
  ask.insert(ask.end(), command.options.begin(), command.options.end());
  ask.insert(ask.end(), {"-M", command.source, "-o", list.string(), "--keep", "--keep-dir", kept.string()});
  Words quickly = ask;
  quickly.emplace_back("-Xcompiler=-fdirectives-only");
  // Not every host compiler has that option, and it does not go with -Wunused-macros.
  const bool listed = (scan == NvccScan::directives && passes_quietly(quickly)) || passes_quietly(ask);
  if (!listed) return {"nvcc -M does not list its files"};

  NvccInputs inputs;
  Sha256 digest;
  for (const auto& flag : command.flags) {
    if (!is_search_flag(flag)) digest.add(flag + '\0');
  }
  for (const auto& file : command.option_files) digest.add(sha256_hex(read_file(file, kLargestFile)));
  for (const auto& file : parse_dependencies(read_file(list))) {
    const std::string text = read_file(file, kLargestFile);
    if (reads_the_clock(text)) return {fs::path(file).filename().string() + " names the date or the time"};
    if (has_assembler_include(text)) return {fs::path(file).filename().string() + " has the assembler read a file"};
    inputs.files.push_back(paths.relative(file));
    digest.add(inputs.files.back() + '\0' + sha256_hex(text));
  }
  const std::set<fs::path> passes(fs::directory_iterator(kept), fs::directory_iterator{});
  if (inputs.files.empty() || passes.empty()) return {"nvcc -M does not list its files"};
  for (const fs::path& pass : passes) add_pass(digest, pass);
  inputs.digest = digest.hex();
  return inputs;
}

bool has_all_of(const Words& files, const fs::path& dependency_file) {
  std::set<fs::path> known;
  for (const auto& file : files) known.insert(fs::weakly_canonical(file));
  return std::ranges::all_of(parse_dependencies(read_file(dependency_file)),
                             [&](const std::string& file) { return known.contains(fs::weakly_canonical(file)); });
}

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
    const NvccInputs inputs = read_nvcc_inputs(line.programs.back(), compile, paths, NvccScan::whole);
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
