#define BOOST_PROCESS_USE_STD_FS

// clang-format off: with std::filesystem, Boost.Process needs optional and type_traits before it.
#include "runners/supervisor/process/windows.hpp"
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/process/v2/process.hpp>
// clang-format on

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cwctype>
#include <map>

#include "common/text.hpp"
#include "runners/supervisor/process/tree.hpp"

namespace weft::supervisor::windows {
namespace {

namespace bp = boost::process::v2;

/// NAME=VALUE by the name in capitals: Windows ignores a name's case, and wants the block in this order.
using Variables = std::map<std::wstring, std::wstring>;

Variables variables_of(const Program& program) {
  Variables variables;
  for (const auto& [name, value] : program.environment) {
    std::wstring key = widen(name);
    for (auto& letter : key) letter = std::towupper(letter);
    variables[key] = widen(name + '=' + value);
  }
  return variables;
}

std::string value_of(const Variables& variables, const std::wstring& name, const char* fallback) {
  const auto found = variables.find(name);
  return found == variables.end() ? fallback : narrow(found->second.substr(name.size() + 1));
}

fs::path find_program(const Program& program, const Variables& variables) {
  const std::string& name = program.arguments.at(0);
  const bool has_folder = name.find_first_of("/\\:") != std::string::npos;
  auto extensions = split(value_of(variables, L"PATHEXT", ".COM;.EXE;.BAT;.CMD"), ';');
  if (fs::path(widen(name)).has_extension()) extensions.insert(extensions.begin(), "");
  std::error_code absent;
  for (const auto& folder : has_folder ? std::vector<std::string>{""} : split(value_of(variables, L"PATH", ""), ';')) {
    for (const auto& extension : extensions) {
      const fs::path candidate = program.directory / widen(folder) / widen(name + extension);
      if (fs::is_regular_file(candidate, absent)) return fs::absolute(candidate).make_preferred();
    }
  }
  throw StartError(fmt::format("cannot run {}: command not found", quote(name)), true);
}

// By the rules of the C runtime. Boost's own quoting loses backslashes before a quote.
std::string quoted_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') quoted.append(backslashes + 1, '\\');
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    quoted += letter;
  }
  return quoted.append(backslashes, '\\') + '"';
}

// cmd reads a batch file's arguments by rules of its own, under which & and % would act.
std::string quoted_for_batch_file(const std::string& word) {
  if (word.find_first_of("\r\n") != std::string::npos) {
    throw StartError(fmt::format("cannot pass {} to a batch file: it has a line end", quote(word)), false);
  }
  if (!word.empty() && word.find_first_of(" \t\"&|<>()^%!,;=") == std::string::npos) return word;
  std::string quoted = "\"";
  for (const char letter : word) {
    if (letter == '"') quoted += '"';
    quoted += letter;
    // An empty part of %cd% keeps a % from starting a variable's name.
    if (letter == '%') quoted += "%cd:~,%";
  }
  return quoted + '"';
}

Handle inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return Handle(copy);
}

Handle input_for(const Program& program) {
  const HANDLE own = GetStdHandle(STD_INPUT_HANDLE);
  if (program.inherit_input && own != INVALID_HANDLE_VALUE) {
    if (Handle copy = inheritable(own)) return copy;
  }
  const Handle nothing(
      CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr));
  return inheritable(nothing.get());
}

// The process starts suspended, so that it has no child before it is in the job.
struct JoinJob {
  HANDLE job;
  Handle process;
  DWORD error = 0;

  // Boost 1.81 takes only a type with a hook that returns an error code, but forgets to return that of on_success.
  static bp::error_code on_setup(bp::windows::default_launcher& /*launcher*/, const fs::path& /*executable*/,
                                 std::wstring& /*command*/) {
    return {};
  }

  void on_success(bp::windows::default_launcher& launcher, const fs::path& /*executable*/, std::wstring& /*command*/) {
    const PROCESS_INFORMATION& started = launcher.process_information;
    if (AssignProcessToJobObject(job, started.hProcess) == 0) {
      error = GetLastError();
      TerminateProcess(started.hProcess, 1);
      return;
    }
    process.reset(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, started.dwProcessId));
    ResumeThread(started.hThread);
  }
};

}  // namespace

Handle spawn(const Program& program, HANDLE job, HANDLE out, HANDLE err) {
  const Variables variables = variables_of(program);
  fs::path executable = find_program(program, variables);
  const std::string extension = lower(narrow(executable.extension().native()));
  const bool is_batch_file = extension == ".bat" || extension == ".cmd";
  std::vector<std::string> words = program.arguments;
  words[0] = narrow(executable.native());
  for (auto& word : words) word = is_batch_file ? quoted_for_batch_file(word) : quoted_argument(word);
  std::wstring command = widen(join(words, " "));
  if (is_batch_file) {
    executable = widen(value_of(variables, L"COMSPEC", "C:\\Windows\\System32\\cmd.exe"));
    command = L"cmd.exe /D /E:ON /V:OFF /S /C \"" + command + L'"';
  }
  std::wstring block;
  for (const auto& [key, line] : variables) block.append(line).push_back(L'\0');
  block.push_back(L'\0');

  const std::array streams{input_for(program), inheritable(out), inheritable(err)};
  std::array handles{streams[0].get(), streams[1].get(), streams[2].get()};
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> memory(size);
  auto* const attributes = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(memory.data());
  if (InitializeProcThreadAttributeList(attributes, 1, 0, &size) == 0 ||
      UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(), sizeof handles,
                                nullptr, nullptr) == 0) {
    throw_last_error("cannot list a job's handles");
  }

  bp::windows::default_launcher launcher;
  launcher.inherit_handles = true;
  launcher.creation_flags |= CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT;
  launcher.environment = block.data();
  launcher.current_directory = program.directory;
  launcher.startup_info.lpAttributeList = attributes;
  STARTUPINFOW& startup = launcher.startup_info.StartupInfo;
  startup.dwFlags |= STARTF_USESTDHANDLES;
  startup.hStdInput = handles[0];
  startup.hStdOutput = handles[1];
  startup.hStdError = handles[2];

  boost::asio::io_context context;
  bp::error_code error;
  JoinJob joined{job};
  launcher(context, error, executable, command.c_str(), joined).detach();
  DeleteProcThreadAttributeList(attributes);
  if (joined.process) return std::move(joined.process);
  const std::string reason = std::system_category().message(error ? error.value() : static_cast<int>(joined.error));
  throw StartError(fmt::format("cannot run {}: {}", quote(program.arguments[0]), trim(reason)), false);
}

}  // namespace weft::supervisor::windows
