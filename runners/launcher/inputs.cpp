#include "runners/launcher/inputs.hpp"

#include <algorithm>
#include <fstream>
#include <set>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/launcher/dependencies.hpp"
#include "runners/launcher/platform.hpp"
#include "runners/launcher/scratch_file.hpp"

namespace weft::launcher {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;

bool has_text(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Such as `# 12 "a.h" 2`.
bool is_line_marker(std::string_view line) {
  if (!line.starts_with("# ")) return false;
  const size_t number_end = line.find_first_not_of("0123456789", 2);
  return number_end > 2 && number_end != std::string_view::npos && line.substr(number_end).starts_with(" \"");
}

/// One run of the preprocessor, and the digest of what it gave.
class Scan {
 public:
  Scan(const CompileCommand& command, const PortablePaths& paths) : command_(command), paths_(paths) {
    fs::create_directories(passes());
  }

  fs::path list() const { return folder_.path() / "list"; }
  fs::path passes() const { return folder_.path() / "passes"; }

  /// False where the compiler fails, or leaves no text.
  bool run(const std::string& compiler, const Words& more_options) {
    Words words{compiler};
    for (const Words& part : {command_.options, more_options, {command_.source}})
      words.insert(words.end(), part.begin(), part.end());
    const auto warnings = messages_if_passes(words);
    if (!warnings || fs::is_empty(passes())) return false;
    add(paths_.masked(*warnings));
    for (const auto& file : parse_dependencies(read_file(list()))) {
      spelt_files_.push_back(file);
      inputs_.files.push_back(paths_.relative(file));
      add(inputs_.files.back());
    }
    for (const auto& pass : std::set<fs::path>(fs::directory_iterator(passes()), fs::directory_iterator{}))
      add_pass(pass);
    return !inputs_.files.empty();
  }

  void add(const std::string& text) { digest_.add(text + '\0'); }

  /// Gives the name of a file that reads the clock, if any does.
  std::string add_bytes_of_files() {
    std::string clock_reader;
    for (const auto& file : spelt_files_) {
      const std::string text = read_file(file, kLargestFile);
      if (reads_the_clock(text)) clock_reader = fs::path(file).filename().string();
      add(sha256_hex(text));
    }
    return clock_reader;
  }

  bool makes_a_warning_an_error() const { return makes_a_warning_an_error_; }

  Inputs finish() {
    if (!inputs_.obstacle.empty()) return {inputs_.obstacle};
    inputs_.digest = digest_.hex();
    return std::move(inputs_);
  }

 private:
  void add_pass(const fs::path& pass) {
    std::ifstream file(pass, std::ios::binary);
    std::string marker;
    for (std::string line; std::getline(file, line);) {
      if (is_line_marker(line)) {
        // With -g, one of them names the working folder.
        if (line.ends_with("//\"")) continue;
        marker = line = paths_.masked(line);
      } else if (has_assembler_include(line)) {
        const fs::path reader = marker.substr(0, marker.rfind('"')).substr(marker.find('"') + 1);
        inputs_.obstacle = reader.filename().string() + " has the assembler read a file";
      } else if (line.starts_with("#pragma GCC pch_preprocess")) {
        inputs_.obstacle = "it uses a precompiled header";
      } else if (has_text(line, " diagnostic error") || has_text(line, " diagnostic fatal")) {
        makes_a_warning_an_error_ = true;
      }
      digest_.add(line += '\n');
    }
    if (!file.eof()) throw InputError("cannot read " + pass.string());
    if (marker.empty()) inputs_.obstacle = "its preprocessed text has no line numbers";
  }

  const CompileCommand& command_;
  const PortablePaths& paths_;
  const ScratchFile folder_{fs::temp_directory_path() / ("weft-" + unique_name())};
  Sha256 digest_;
  Words spelt_files_;
  Inputs inputs_;
  bool makes_a_warning_an_error_ = false;
};

}  // namespace

Inputs scan_inputs(const std::string& compiler, const CompileCommand& command, const PortablePaths& paths) {
  Scan scan(command, paths);
  // Only the compile can tell which warnings a pragma has turned off, and which options go unused.
  const Words options{"-E",
                      "-o",
                      (scan.passes() / "text").string(),
                      "-MD",
                      "-MF",
                      scan.list().string(),
                      "-fpch-preprocess",
                      "-Wno-error",
                      "-Wno-unused-command-line-argument"};
  if (!scan.run(compiler, options)) return {"the preprocessor fails on it"};
  bool is_strict = scan.makes_a_warning_an_error();
  for (const auto& flag : command.flags) {
    is_strict = is_strict || has_text(flag, "-Werror") || has_text(flag, "-pedantic-errors");
    // ccache hashes the options, but does not know what this one stands for.
    if (has_text(flag, "=native")) scan.add(flag);
  }
  // A comment, an indent or a macro's name can decide a warning, and so whether such a compile passes.
  if (is_strict) scan.add_bytes_of_files();
  return scan.finish();
}

Inputs scan_nvcc_inputs(const std::string& nvcc, const CompileCommand& command, const PortablePaths& paths,
                        NvccScan how) {
  Scan scan(command, paths);
  const Words options{"-M", "-o", scan.list().string(), "--keep", "--keep-dir", scan.passes().string()};
  Words quickly = options;
  quickly.emplace_back("-Xcompiler=-fdirectives-only");
  // Not every host compiler has that option, and it does not go with -Wunused-macros.
  const bool listed = (how == NvccScan::directives && scan.run(nvcc, quickly)) || scan.run(nvcc, options);
  if (!listed) return {"nvcc -M does not list its files"};
  for (const auto& flag : command.flags) {
    if (!is_search_flag(flag)) scan.add(flag);
  }
  for (const auto& file : command.option_files) scan.add(sha256_hex(read_file(file, kLargestFile)));
  if (const std::string file = scan.add_bytes_of_files(); !file.empty()) return {file + " names the date or the time"};
  return scan.finish();
}

bool has_all_of(const Words& files, const fs::path& dependency_file) {
  std::set<fs::path> known;
  for (const auto& file : files) known.insert(fs::weakly_canonical(file));
  return std::ranges::all_of(parse_dependencies(read_file(dependency_file)),
                             [&](const std::string& file) { return known.contains(fs::weakly_canonical(file)); });
}

}  // namespace weft::launcher
