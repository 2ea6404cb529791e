#include "runners/launcher/compiler_parts.hpp"

#include <fmt/format.h>

#include <functional>

#include "common/search_path.hpp"
#include "common/text.hpp"
#include "runners/launcher/desk_messages.hpp"
#include "runners/launcher/platform.hpp"
#include "runners/launcher/stand_ins.hpp"

namespace weft::launcher {
namespace {

// The question is kept beside the answer, so the file's name need not be a strong digest.
Words remembered(const fs::path& folder, const fs::path& program, Words question, const std::function<Words()>& ask) {
  question.push_back(fmt::format("{} {} {} {}", program.string(), fs::canonical(program).string(),
                                 fs::file_size(program),
                                 static_cast<int64_t>(fs::last_write_time(program).time_since_epoch().count())));
  const fs::path file = folder / fmt::format("memo-{:x}", std::hash<std::string>()(join(question, "\n")));
  if (fs::exists(file)) {
    auto memo = unpack<std::vector<Words>>(read_file(file));
    if (memo.at(0) == question) return std::move(memo.at(1));
  }
  Words answer = ask();
  write_file(file, pack(std::vector<Words>{question, answer}));
  return answer;
}

std::string line_with(const std::string& text, std::string_view words) {
  for (const auto& line : split(text, '\n')) {
    if (line.find(words) != std::string::npos) return line;
  }
  return "";
}

// Each of these gives the version, then the files; or nothing.
Words ask_c_compiler(const std::string& compiler, const Words& choices) {
  const std::string text = messages_of({compiler, "--version"});
  const bool is_gcc = text.find("Free Software Foundation") != std::string::npos;
  if (!is_gcc && text.find("clang version") == std::string::npos) return {};
  Words parts{text.substr(0, text.find('\n')), compiler};
  // Each reads options from a file beside it, where there is one.
  constexpr std::string_view kConfiguration = "Configuration file: ";
  for (const auto& line : split(text, '\n')) {
    if (line.starts_with(kConfiguration)) parts.push_back(line.substr(kConfiguration.size()));
  }
  const fs::path specs = is_gcc ? std::string(trim(messages_of({compiler, "-print-file-name=specs"}))) : "";
  if (specs.is_absolute()) parts.push_back(specs.string());
  for (const std::string& name : is_gcc ? Words{"cc1", "cc1plus", "as"} : Words()) {
    Words command{compiler, "-print-prog-name=" + name};
    command.insert(command.end(), choices.begin(), choices.end());
    if (const auto file = find_on_path(std::string(trim(messages_of(command))))) parts.push_back(file->string());
  }
  return parts;
}

Words ask_nvcc(const std::string& nvcc, const Words& choices) {
  Words command{nvcc, "--dryrun", "-c", "unread.cu"};
  command.insert(command.end(), choices.begin(), choices.end());
  const std::string steps = messages_of(command);
  const Words preprocess = split_response_file(line_with(steps, " -E "));
  const std::string here = line_with(steps, "#$ _HERE_=");
  if (preprocess.size() < 2 || here.empty()) return {};
  const auto host = find_real_program(without_stand_ins({preprocess[1]})[0], path_without_stand_ins());
  Words parts = host ? ask_c_compiler(host->string(), {}) : Words();
  if (parts.empty()) return {};
  parts[0] = fmt::format("{}, with {}", line_with(messages_of({nvcc, "--version"}), "release"), parts[0]);
  parts.push_back(nvcc);
  const fs::path folder = here.substr(here.find('=') + 1);
  const std::string cicc = line_with(steps, "#$ CICC_PATH=");
  const fs::path nvvm = cicc.empty() ? folder / "../nvvm/bin" : fs::path(cicc.substr(cicc.find('=') + 1));
  for (const fs::path& file : {folder / "nvcc.profile", folder / "cudafe++", folder / "ptxas", folder / "fatbinary",
                               nvvm / "cicc", nvvm / "../libdevice/libdevice.10.bc"}) {
    if (fs::exists(file)) parts.push_back(file.string());
  }
  return parts;
}

}  // namespace

CompilerParts compiler_parts(const fs::path& compiler, Driver driver, const CompileCommand& command,
                             const fs::path& memo_folder) {
  Words choices;
  for (size_t at = 0; at < command.options.size(); ++at) {
    const std::string& word = command.options[at];
    if (word == "-ccbin" || word.starts_with("-B")) choices.push_back(word);
    if ((word == "-ccbin" || word == "-B") && at + 1 < command.options.size()) choices.push_back(command.options[++at]);
  }
  Words question = choices;
  for (const char* name :
       {"PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    question.push_back(environment(name).value_or(""));
  const Words parts = remembered(memo_folder, compiler, question, [&] {
    return driver == Driver::nvcc ? ask_nvcc(compiler.string(), choices) : ask_c_compiler(compiler.string(), choices);
  });
  if (parts.empty()) return {};
  return {parts[0], {parts.begin() + 1, parts.end()}};
}

bool ccache_will_do(const fs::path& ccache, const fs::path& memo_folder) {
  const auto ask = [&] { return Words{messages_of({ccache.string(), "--get-config", "remote_only"})}; };
  return is_one_of(trim(remembered(memo_folder, ccache, {}, ask).at(0)), {"true", "false"});
}

}  // namespace weft::launcher
