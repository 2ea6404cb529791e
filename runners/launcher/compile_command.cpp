#include "runners/launcher/compile_command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/launcher/dependencies.hpp"

namespace weft::launcher {
namespace {

struct Spelling {
  std::string_view given;
  std::string_view name;
};

// Options with a value, which may be joined to them. No name starts with an earlier one.
constexpr auto kValueOptions = std::to_array<Spelling>({{"-I", "-I"},
                                                        {"--include-path", "-I"},
                                                        {"-isystem", "-isystem"},
                                                        {"--system-include", "-isystem"},
                                                        {"-iquote", "-iquote"},
                                                        {"-idirafter", "-idirafter"},
                                                        {"-D", "-D"},
                                                        {"--define-macro", "-D"},
                                                        {"-MF", "-MF"},
                                                        {"--dependency-output", "-MF"},
                                                        {"-MT", "-MT"},
                                                        {"--dependency-target-name", "-MT"},
                                                        {"-MQ", "-MQ"},
                                                        {"-ccbin", "-ccbin"},
                                                        {"--compiler-bindir", "-ccbin"}});

// These write further files, read files that no -M lists, or put the folder's path in the object.
constexpr auto kUnstorableOptions = std::to_array<std::string_view>({"--coverage",
                                                                     "-fprofile-",
                                                                     "-ftest-coverage",
                                                                     "-fcoverage-mapping",
                                                                     "-fmodule",
                                                                     "-Wp,-M",
                                                                     "-keep",
                                                                     "--keep",
                                                                     "-save-temps",
                                                                     "--save-temps",
                                                                     "-time",
                                                                     "--time=",
                                                                     "-odir",
                                                                     "--output-directory",
                                                                     "-arch=native",
                                                                     "--gpu-architecture=native",
                                                                     "-aux-info",
                                                                     "-fopt-info",
                                                                     "-fcallgraph-info",
                                                                     "-fdump-",
                                                                     "-fsave-optimization-record",
                                                                     "-fauto-profile"});

// The compiler looks for their files in folders of its own, where the value is no path.
constexpr auto kSearchingOptions =
    std::to_array<std::string_view>({"-fplugin", "-specs", "--specs", "--config", "-fpass-plugin", "-load"});

constexpr std::array kSearchVariables{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};
constexpr std::array kNvccVariables{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CUDAFE_FLAGS",
                                    "PTXAS_FLAGS"};

bool is_unstorable(std::string_view option) {
  return std::ranges::any_of(kUnstorableOptions, [&](auto start) { return option.starts_with(start); });
}

// A path in a macro may end up in the object. So may a folder of headers that weft cannot make relative, as __FILE__.
bool keeps_its_paths(std::string_view flag) {
  const auto starts = [&](std::string_view start) { return flag.starts_with(start); };
  return flag.find("-D") != std::string_view::npos || starts("-Wp,") || starts("-Xpreprocessor") || starts("-Xclang") ||
         std::ranges::any_of(kSearchVariables, starts);
}

// What -march=native stands for. Empty where the system does not tell.
std::string processor_digest() {
  std::string facts;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    for (const char* name : {"vendor_id", "cpu family", "model", "flags", "Features", "CPU part", "CPU implementer"}) {
      if (line.starts_with(name)) facts += line;
    }
  }
  return facts.empty() ? "" : sha256_hex(facts).substr(0, 16);
}

class CompileReader {
 public:
  CompileReader(const CommandLine& line, const PortablePaths& paths) : line_(line), paths_(paths) {}

  CompileCommand read() {
    while (at_ < line_.arguments.size()) {
      const std::string& word = line_.arguments[at_++];
      if (!take_value_option(word) && !take_output_option(word)) take_other(word);
    }
    read_variables();
    read_parts_of_options();
    check_language();
    name_relocatable_object();
    if (!makes_object_) refuse("it makes no object with -c");
    if (wants_dependencies_ && command_.dependency_file.empty())
      command_.dependency_file = fs::path(line_.output).replace_extension(".d").string();
    // Otherwise the target would be the path that ccache has made relative, which make does not know.
    if (wants_dependencies_ && !names_target_)
      command_.output_options.insert(command_.output_options.end(), {nvcc() ? "-MT" : "-MQ", line_.output});
    if (!wants_dependencies_) command_.dependency_file.clear();
    return std::move(command_);
  }

 private:
  bool nvcc() const { return line_.driver == Driver::nvcc; }
  std::string next_word() { return at_ < line_.arguments.size() ? line_.arguments[at_++] : ""; }

  void refuse(const std::string& reason) {
    if (command_.obstacle.empty()) command_.obstacle = reason;
  }

  void add(const Words& option) {
    command_.options.insert(command_.options.end(), option.begin(), option.end());
    add_flag(join(option, option[0] == "-D" ? "" : " "));
  }

  void add_other(const Words& option) {
    other_options_.insert(other_options_.end(), option.begin(), option.end());
    add(option);
  }

  void add_flag(std::string flag) {
    if (flag.find("=native") != std::string::npos) {
      const std::string processor = processor_digest();
      if (processor.empty()) refuse(flag + " depends on the processor");
      flag += " on processor " + processor;
    }
    // Reproducible builds define these macros themselves, which does no harm.
    const std::string value = flag.substr(std::min(flag.find('='), flag.size()));
    if (reads_the_clock(value)) refuse("an option names the date or the time");
    command_.flags.push_back(keeps_its_paths(flag) ? flag : paths_.masked(flag));
  }

  bool take_value_option(const std::string& word) {
    const auto* const option =
        std::ranges::find_if(kValueOptions, [&](auto one) { return word.starts_with(one.given); });
    if (option == kValueOptions.end() || word.starts_with("-isystem-") || word == "-I-") return false;
    const std::string name(option->name);
    std::string value = word == option->given ? next_word() : word.substr(option->given.size());
    if (nvcc() && value.starts_with('=')) value.erase(0, 1);
    if (name == "-MF") {
      command_.dependency_file = value;
    } else if (name == "-MT" || name == "-MQ") {
      names_target_ = true;
      command_.output_options.insert(command_.output_options.end(), {name, value});
    } else if (name == "-ccbin") {
      // No flag: the host compiler counts by what it is, wherever it lies.
      command_.options.insert(command_.options.end(), {name, value});
    } else if (name == "-D") {
      add({name, value});
    } else {
      for (const auto& folder : nvcc() ? split(value, ',') : Words{value}) {
        command_.search_folders.push_back(paths_.relative(folder));
        add({name, command_.search_folders.back()});
      }
    }
    return true;
  }

  bool take_output_option(const std::string& word) {
    if (word == "-MD" || word == "--generate-dependencies-with-compile") {
      wants_dependencies_ = true;
    } else if (word == "-MMD" || word == "--generate-nonsystem-dependencies-with-compile") {
      wants_dependencies_ = true;
      command_.lists_system_headers = false;
      add_flag("-MMD");
    } else if (word == "-MP" || word == "--generate-dependency-targets") {
      command_.output_options.emplace_back("-MP");
      add_flag("-MP");
    } else if (is_one_of(word, {"-o", "--output-file", "--output"})) {
      command_.output_options.insert(command_.output_options.end(), {"-o", next_word()});
    } else if (is_one_of(word, {"-o" + line_.output, "-o=" + line_.output, "--output-file=" + line_.output})) {
      command_.output_options.insert(command_.output_options.end(), {"-o", line_.output});
    } else {
      return false;
    }
    return true;
  }

  void take_other(const std::string& word) {
    if (is_unstorable(word) || word == "--time" || word == "native") refuse("it has " + word);
    if (word == "-c" || word == "--compile" || (nvcc() && is_one_of(word, {"-dc", "--device-c"}))) {
      makes_object_ = true;
      if (word == "-dc" || word == "--device-c") add({"-rdc=true"});
    } else if (word == "-include" || word == "-imacros") {
      add({word, paths_.relative(next_word())});
    } else if (nvcc() && word == "--pre-include") {
      add({"-include", paths_.relative(next_word())});
    } else if (nvcc() && (word.starts_with("-X") || word.ends_with("-options")) &&
               word.find('=') == std::string::npos) {
      // As one word, since ccache would take a value such as -DX for an option, and move it.
      add_other({word + "=" + next_word()});
    } else if (takes_a_word(word)) {
      add_other({word, next_word()});
    } else if (!word.starts_with('-') && is_source_file(word)) {
      if (!command_.source.empty()) refuse("it has several sources");
      command_.source = paths_.relative(word);
    } else {
      add_other({word});
    }
  }

  // One word may hold several options, as in -Xcompiler=-O2,-specs=FILE.
  void read_parts_of_options() {
    std::string text = join(other_options_, ",");
    std::ranges::replace_if(text, [&](char c) { return c == '=' || c == '@' || (c == ' ' && nvcc()); }, ',');
    Words parts = split(text, ',');
    std::erase_if(parts, [&](const std::string& part) { return part == "-Xclang" || part == line_.output; });
    for (size_t at = 0; at < parts.size(); ++at) {
      std::error_code absent;
      if (nvcc() && is_unstorable(parts[at])) refuse("it has " + parts[at]);
      if (fs::is_regular_file(parts[at], absent)) {
        command_.option_files.push_back(fs::absolute(parts[at]).string());
      } else if (at > 0 && std::ranges::count(kSearchingOptions, parts[at - 1]) > 0) {
        refuse(fmt::format("weft does not find the file of {} {}", parts[at - 1], parts[at]));
      }
    }
  }

  void read_variables() {
    if (environment("CCC_OVERRIDE_OPTIONS")) refuse("CCC_OVERRIDE_OPTIONS is set");
    for (const std::string name : kSearchVariables) {
      const std::string folders = environment(name).value_or("");
      if (folders.empty()) continue;
      add_flag(assignment(name, folders));
      for (const auto& folder : split(folders, ':')) command_.search_folders.push_back(paths_.relative(folder));
    }
    for (const std::string name : kNvccVariables) {
      const std::string value = nvcc() ? environment(name).value_or("") : "";
      if (value.find("-arch=native") != std::string::npos) refuse("it has -arch=native");
      for (const auto& word : split_response_file(value)) add_flag(assignment(name, word));
      if (name.ends_with("_FLAGS")) other_options_.push_back(value);
    }
  }

  static std::string assignment(const std::string& name, const std::string& value) { return name + "=" + value; }

  // An assembler reads files that no -M lists, and ccache sees too little of clang's CUDA and HIP.
  void check_language() {
    const std::string extension = lower(fs::path(command_.source).extension().string());
    const bool known = is_one_of(extension, {".c", ".cc", ".cpp", ".cxx", ".c++", ".m", ".mm"});
    const bool offloads = std::ranges::any_of(command_.flags, [](const std::string& flag) {
      return is_one_of(flag, {"-x cuda", "-x hip", "-xcuda", "-xhip"}) || flag.starts_with("--offload-arch");
    });
    if (offloads || (!known && (extension != ".cu" || !nvcc()))) refuse("only C, C++ and nvcc's CUDA are stored");
  }

  // nvcc gives each such object an id of its own, and two with the same id do not link together.
  void name_relocatable_object() {
    const bool is_relocatable = std::ranges::any_of(command_.flags, [](const std::string& flag) {
      return flag.find("-rdc") != std::string::npos || flag.find("--relocatable-device-code") != std::string::npos;
    });
    if (!nvcc() || !is_relocatable || command_.source.empty()) return;
    add_flag(fmt::format("{} from {}", paths_.output_name(line_.output),
                         fs::absolute(command_.source).lexically_normal().string()));
  }

  const CommandLine& line_;
  const PortablePaths& paths_;
  CompileCommand command_;
  Words other_options_;  ///< with their values: all that name no header, macro or output
  size_t at_ = 0;
  bool makes_object_ = false;
  bool wants_dependencies_ = false;
  bool names_target_ = false;
};

}  // namespace

CompileCommand read_compile_command(const CommandLine& line, const PortablePaths& paths) {
  return CompileReader(line, paths).read();
}

bool is_search_flag(std::string_view flag) {
  return is_one_of(flag.substr(0, flag.find_first_of(" =")),
                   {"-I", "-isystem", "-iquote", "-idirafter", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"});
}

}  // namespace weft::launcher
