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

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return has_text(text, part); });
}

// Such as `# 12 "a.h" 2`.
bool is_line_marker(std::string_view line) {
  if (!line.starts_with("# ")) return false;
  const size_t number_end = line.find_first_not_of("0123456789", 2);
  return number_end > 2 && number_end != std::string_view::npos && line.substr(number_end).starts_with(" \"");
}

// Of -ffile-prefix-map=OLD=NEW and its like. A full path as OLD is the job's folder, which must not count.
std::string without_own_folder(const std::string& map) {
  const bool is_full_path = has_any(map, {"-map=/", "-map=@"});
  return is_full_path ? map.substr(0, map.find('=')) + map.substr(map.rfind('=')) : map;
}

/// What the preprocessed text shows of things that decide the result and are not in it.
struct Signs {
  bool warning_is_error = false;
  bool pragma_with_macros = false;  ///< clang expands the N of `#pragma pack(N)` only when it compiles
  bool names_own_file = false;      ///< as std::source_location does
  bool has_full_path = false;       ///< of a file of the project

  void read_pragma(std::string_view line) {
    warning_is_error = warning_is_error || has_any(line, {" diagnostic error", " diagnostic fatal"});
    const bool is_plain = has_any(line, {" diagnostic ", " omp ", " GCC "}) && !has_text(line, "unroll");
    pragma_with_macros = pragma_with_macros || !is_plain;
  }
};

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

  const Signs& signs() const { return signs_; }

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
        marker = paths_.masked(line);
        const bool is_of_system = has_text(std::string_view(line).substr(line.rfind('"')), "3");
        if (marker != line && !is_of_system) signs_.has_full_path = true;
        line = marker;
      } else if (has_assembler_include(line)) {
        const fs::path reader = marker.substr(0, marker.rfind('"')).substr(marker.find('"') + 1);
        inputs_.obstacle = reader.filename().string() + " has the assembler read a file";
      } else if (line.starts_with("#pragma GCC pch_preprocess")) {
        inputs_.obstacle = "it uses a precompiled header";
      } else if (trim(line).starts_with("#pragma")) {
        signs_.read_pragma(line);
      } else if (has_any(line, {"__builtin_FILE", "__builtin_source_location"})) {
        signs_.names_own_file = true;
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
  Signs signs_;
};

// Only where it can matter, since all that is added here ends some sharing.
void add_what_the_text_omits(Scan& scan, const CompileCommand& command, const PortablePaths& paths) {
  const Signs& signs = scan.signs();
  const auto has_flag = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(command.flags, [&](const std::string& flag) { return has_any(flag, parts); });
  };
  const bool keeps_macros = signs.pragma_with_macros || has_flag({"-fdebug-macro", "record-gcc-", "record-command-"});
  const bool has_debug_information =
      std::ranges::any_of(command.flags, [](const std::string& flag) { return flag.starts_with("-g"); });
  // ccache hashes the options, but for these it trusts the text, or does not know what they stand for.
  for (const auto& flag : command.flags) {
    if (has_text(flag, "-prefix-map=")) {
      if (has_debug_information || !flag.starts_with("-fdebug-")) scan.add(without_own_folder(flag));
    } else if (has_any(flag, {"=native", "-Xpreprocessor"}) || (keeps_macros && !is_search_flag(flag))) {
      scan.add(flag);
    }
  }
  // A comment, an indent or a macro's name can decide a warning, and a sanitizer prints columns.
  if (keeps_macros || signs.warning_is_error || has_flag({"-Werror", "-pedantic-errors", "-fsanitize="}))
    scan.add_bytes_of_files();
  if (signs.names_own_file && signs.has_full_path) scan.add(paths.base().string());
}

}  // namespace

Inputs scan_inputs(const std::string& compiler, const CompileCommand& command, const PortablePaths& paths) {
  Scan scan(command, paths);
  Words options{"-E", "-fpch-preprocess", "-o", (scan.passes() / "text").string(), "-MD", "-MF", scan.list().string()};
  // Only the compile can tell which warnings a pragma has turned off, and which options go unused.
  options.insert(options.end(), {"-Wno-error", "-Wno-unused-command-line-argument"});
  if (!scan.run(compiler, options)) return {"the preprocessor fails on it"};
  add_what_the_text_omits(scan, command, paths);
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
