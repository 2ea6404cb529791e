#include "runners/launcher/command_line.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "common/files.hpp"
#include "common/text.hpp"

namespace weft::launcher {
namespace {

// A response file may name itself.
constexpr int kMostResponseFiles = 200;

Driver driver_of(const std::string& name) {
  if (name.starts_with("nvcc")) return Driver::nvcc;
  if (is_one_of(name, {"cl", "clang-cl", "link", "lld-link"})) return Driver::msvc;
  const bool linker = is_one_of(name, {"ld", "mold"}) || name.starts_with("ld.") || name.ends_with("-ld");
  return linker ? Driver::linker : Driver::gnu;
}

void add_arguments(const Words& words, CommandLine& line, int& files_left) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool names_next =
        line.driver == Driver::nvcc && is_one_of(word, {"--options-file", "-optf"}) && i + 1 < words.size();
    std::string file;
    if (names_next) file = words[i + 1];
    if (word.starts_with('@')) file = word.substr(1);
    if (line.driver == Driver::nvcc && (word.starts_with("--options-file=") || word.starts_with("-optf=")))
      file = word.substr(word.find('=') + 1);
    // As in GCC, @word is an ordinary word where there is no such file. A pipe must be left for the compiler to read.
    std::error_code error;
    if (file.empty() || !fs::is_regular_file(file, error) || --files_left < 0) {
      line.arguments.push_back(word);
      continue;
    }
    line.had_response_file = true;
    add_arguments(split_response_file(decode_text_file(read_file(file)), line.driver != Driver::msvc), line,
                  files_left);
    if (names_next) ++i;
  }
}

bool is_link_helper(const std::string& name) {
  for (const std::string tool : {"ar", "ranlib", "strip", "cmake", "ccache"}) {
    if (name == tool || name.ends_with("-" + tool) || name.find("-" + tool + "-") != std::string::npos) return true;
  }
  return false;
}

bool nvcc_asks_for_lto(const CommandLine& line) {
  const Words values = nvcc_values(line, {"-Xcompiler", "--compiler-options", "-gencode", "--generate-code", "-arch",
                                          "--gpu-architecture", "-code", "--gpu-code"});
  return std::ranges::any_of(values, [](const std::string& value) {
    const size_t at = value.find("lto_");
    const bool names_lto_code = at != std::string::npos && std::isdigit(static_cast<unsigned char>(value[at + 4])) != 0;
    return names_lto_code || value.find("-flto") != std::string::npos;
  });
}

// The extension of what an option stops at; empty for one that does not stop before the link.
std::string compiled_extension(std::string_view option, Driver driver) {
  if (is_one_of(option, {"-c", "--compile"})) return driver == Driver::msvc ? ".obj" : ".o";
  if (option == "-S") return ".s";
  if (option == "--precompile") return ".pcm";
  if (is_one_of(option, {"-dc", "--device-c", "-dw", "--device-w"})) return ".o";
  if (is_one_of(option, {"-optix-ir", "--optix-ir"})) return ".optixir";
  for (const std::string name : {"ptx", "cubin", "fatbin", "ltoir"}) {
    if (option == "-" + name || option == "--" + name) return "." + name;
  }
  return "";
}

std::string default_output(const CommandLine& line, const std::string& extension) {
  const auto has = [&](std::string_view option) { return std::ranges::count(line.arguments, option) > 0; };
  std::string name = "a.out";
  if (has("-dlink") || has("--device-link")) name = "a_dlink.o";
  if (!extension.empty()) name = fs::path(line.source).stem().string() + extension;
  const Words folders = nvcc_values(line, {"-odir", "--output-directory"});
  return folders.empty() || extension.empty() ? name : (fs::path(folders.back()) / name).string();
}

void classify(CommandLine& line) {
  const bool msvc = line.driver == Driver::msvc;
  std::string extension;
  bool preprocesses = false;
  bool has_inputs = false;
  for (size_t i = 0; i < line.arguments.size(); ++i) {
    std::string word = line.arguments[i];
    if (msvc && word.starts_with('/') && !is_source_file(word)) word[0] = '-';
    const bool has_next = i + 1 < line.arguments.size();
    if (is_one_of(word, {"-o", "--output-file", "--output"}) && has_next) {
      line.output = line.arguments[++i];
    } else if (word.starts_with("--output-file=") || word.starts_with("--output=") ||
               (line.driver == Driver::nvcc && word.starts_with("-o="))) {
      line.output = word.substr(word.find('=') + 1);
    } else if (takes_a_word(word)) {
      ++i;
    } else if (msvc && (word.starts_with("-Fo") || word.starts_with("-Fe") || lower(word).starts_with("-out:"))) {
      line.output = word.substr(word[1] == 'F' ? 3 : 5);
    } else if (std::string made = compiled_extension(word, line.driver); !made.empty()) {
      extension = std::move(made);
    } else if (is_one_of(word, {"-E", "-M", "-MM", "-fsyntax-only", "--preprocess", "--generate-dependencies",
                                "--dryrun", "-dryrun"})) {
      preprocesses = true;
    } else if (word.starts_with("-flto") || word == "-fno-lto" ||
               is_one_of(word, {"-GL", "-LTCG", "-dlto", "--dlink-time-opt"})) {
      line.lto = word != "-fno-lto";
    } else if (word.starts_with("-o") && !msvc && line.driver != Driver::nvcc && line.output.empty()) {
      line.output = word.substr(2);
    } else if (!word.starts_with('-')) {
      has_inputs = true;
      if (line.source.empty() && is_source_file(word)) line.source = word;
    }
  }
  line.lto |= nvcc_asks_for_lto(line);
  const bool compiles = !extension.empty();
  if (preprocesses || (line.output.empty() && (compiles ? line.source.empty() : !has_inputs))) return;
  line.kind = compiles ? EdgeKind::compile : EdgeKind::link;
  if (line.output.empty()) line.output = default_output(line, extension);
}

}  // namespace

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::string program_name(const std::string& path) {
  const std::string name = lower(fs::path(path).filename().string());
  return name.ends_with(".exe") ? name.substr(0, name.size() - 4) : name;
}

bool takes_a_word(std::string_view option) {
  return is_one_of(
      option, {"-MF", "-MT", "-MQ", "-x", "-I", "-L", "-D", "-include", "-isystem", "-Xlinker", "-Xclang", "-Xcompiler",
               "-Xptxas", "-Xassembler", "-Xpreprocessor", "-ccbin", "-gencode", "--compiler-options"});
}

CommandLine read_command_line(const Words& command) {
  CommandLine line;
  size_t compiler = 0;
  while (compiler + 1 < command.size() && !command[compiler + 1].starts_with('-') &&
         is_one_of(program_name(command[compiler]), {"ccache", "sccache", "distcc", "icecc", "buildcache"})) {
    ++compiler;
  }
  line.programs.assign(command.begin(), command.begin() + compiler + 1);
  line.driver = driver_of(program_name(command[compiler]));
  int files_left = kMostResponseFiles;
  add_arguments({command.begin() + compiler + 1, command.end()}, line, files_left);
  // CMake's RULE_LAUNCH_LINK also runs the steps around a link, whose words look like a linker's.
  if (!is_link_helper(program_name(command[compiler]))) classify(line);
  return line;
}

Words nvcc_values(const CommandLine& line, std::initializer_list<std::string_view> names) {
  Words values;
  for (size_t i = 0; line.driver == Driver::nvcc && i < line.arguments.size(); ++i) {
    const std::string& word = line.arguments[i];
    const size_t equals = word.find('=');
    if (!is_one_of(word.substr(0, equals), names)) continue;
    if (equals != std::string::npos) {
      values.push_back(word.substr(equals + 1));
    } else if (i + 1 < line.arguments.size()) {
      values.push_back(line.arguments[++i]);
    }
  }
  return values;
}

Words split_response_file(std::string_view text, bool backslash_escapes) {
  Words words;
  bool in_word = false;
  char open_quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (open_quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (c == '\\' && backslash_escapes && i + 1 < text.size()) {
      words.back() += text[++i];
    } else if (open_quote != 0 && c == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (c == '"' || (c == '\'' && backslash_escapes))) {
      open_quote = c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

std::string join_response_file(const Words& words, Driver driver) {
  std::string text;
  for (const auto& word : words) {
    text += '"';
    for (const char c : word) {
      if (c == '"' || (c == '\\' && driver != Driver::msvc)) text += '\\';
      text += c;
    }
    text += "\"\n";
  }
  return text;
}

}  // namespace weft::launcher
