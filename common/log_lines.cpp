#include "common/log_lines.hpp"

#include <algorithm>
#include <array>

#include "common/text.hpp"

namespace weft {
namespace {

constexpr size_t kShortestHash = 7;

constexpr auto kDateWords =
    std::to_array<std::string_view>({"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "Jan", "Feb", "Mar", "Apr", "May",
                                     "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
constexpr auto kUnitWords = std::to_array<std::string_view>(
    {"ns",    "us", "ms", "s", "sec", "secs", "second", "seconds", "min", "minute", "minutes", "hour",
     "hours", "AM", "PM", "B", "kB",  "KB",   "MB",     "GB",      "KiB", "MiB",    "GiB",     "bytes"});

/// Parts of generic lines, as their shapes in lower case.
constexpr auto kGenericParts = std::to_array<std::string_view>(
    {// Exit codes.
     "exit code", "exit status", "exit value", "exited with", "exit-code", "exitcode", "non-zero", "nonzero",
     "failed with status", "failed with code", "return code", "returncode", "(exit #)", "ended by sig", "bad exit",
     // Build tools.
     "] error #", "build stopped", "waiting for unfinished jobs", "not remade because of errors", "build failed",
     "did not complete successfully", "configuring incomplete", "compilation terminated", "error generated",
     "errors generated", "detected in the compilation of", "error: could not compile", "aborting due to",
     "error: linking with", "being treated as errors", "error compiling cython file", "compilation failed for package",
     "# error(s)", "** archive failed", "lto-wrapper failed", "symbol(s) not found", "rpm build errors",
     "leaving directory", "entering directory", "deleting file", "recipe for target",
     "failed to run custom build command", "command failed:", "error msb#: the command", "error msb#: custom build",
     "error compiling objects for extension", "debuild: fatal error", "see `config.log'", "error: exception(",
     "error: building ",
     // Installers.
     "subprocess-exited-with-error", "metadata-generation-failed", "did not run successfully", "see above for",
     "originates from a subprocess", "failed building wheel", "failed to build", "could not build wheels",
     "error while generating package metadata", "not an issue with pip", "issue with the package mentioned",
     "finished with status 'error'", "backend subprocess exited", "script failed", "script execution failed",
     "failed to run test", "failed-wheel-build-for-install", "moving package to", "each download failed",
     "traceback (most recent call last)", "most recent call first",
     // Test runners.
     "tests failed", "errors while running ctest", "# failed test", "# failed,", "# failed in ",
     "= failures =", "test result: failed", "test run failed", "error: test failed",
     "failed (failures=", "failed (errors=", "summary of failures", "there are test failures",
     "there were failing tests", "** test failed", "result: fail", "# error in #", "# errors in #", "during collection",
     // Providers.
     "operation was cancel", "job was cancel", "job failed", "the log is empty", "#[endgroup]", "#[section]",
     "too many retries"});

bool is_digit_byte(char letter) { return letter >= '0' && letter <= '9'; }
bool is_ascii_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }
bool is_word_letter(char letter) { return is_digit_byte(letter) || is_ascii_letter(letter); }
bool is_hash_letter(char letter) { return is_digit_byte(letter) || (letter >= 'a' && letter <= 'f'); }

// UTF-8's typographic quotes, arrows, boxes and bars all start with this byte, and have three.
constexpr char kSymbolLead = '\xE2';

bool ends_token(char letter) {
  return static_cast<unsigned char>(letter) <= ' ' || letter == kSymbolLead ||
         (!is_word_letter(letter) && std::string_view("\"'`()[]{}<>,;=|").find(letter) != std::string_view::npos);
}

// Once for a row of the same, since dots and spaces pad a line to the width of a terminal.
void append_mark(std::string& shape, char mark) {
  if (!shape.ends_with(mark)) shape += mark;
}

// "1.5", "10:00:02" and "2m 3s" are each one number.
void append_number(std::string& shape) {
  const size_t last = shape.find_last_not_of(" .:,-+");
  if (last != std::string::npos && shape[last] == '#') shape.resize(last);
  shape += '#';
}

void append_word(std::string& shape, std::string_view word) {
  const size_t letters = std::ranges::find_if(word, is_digit_byte) - word.begin();
  const bool is_mixed = !std::ranges::all_of(word.substr(letters), is_digit_byte);
  const bool is_hash = word.size() >= kShortestHash && (is_mixed || std::ranges::all_of(word, is_hash_letter));
  const bool is_date = word.size() == 3 && std::ranges::count(kDateWords, word) > 0;
  const bool is_unit = shape.ends_with("# ") && std::ranges::count(kUnitWords, word) > 0;
  if (letters == 0 || is_hash || is_date || is_unit) return append_number(shape);
  // The digits in a name such as h5py stay.
  shape += is_mixed ? word : word.substr(0, letters);
  if (!is_mixed && letters < word.size()) shape += '#';
}

void append_token(std::string& shape, std::string_view token) {
  // pytest puts a test's name after its file's path.
  if (const std::string_view path = token.substr(0, token.find("::"));
      path.find('/') != std::string_view::npos || path.find('\\') != std::string_view::npos) {
    shape += '/';
    token.remove_prefix(path.size());
  }
  while (!token.empty()) {
    const size_t length = std::ranges::find_if_not(token, is_word_letter) - token.begin();
    if (length > 0) append_word(shape, token.substr(0, length));
    if (length == 0) append_mark(shape, token[0]);
    token.remove_prefix(std::max<size_t>(length, 1));
  }
}

}  // namespace

std::string line_shape(std::string_view line) {
  std::string shape;
  shape.reserve(line.size());
  while (!line.empty()) {
    size_t length = std::ranges::find_if(line, ends_token) - line.begin();
    if (length > 0) {
      append_token(shape, line.substr(0, length));
    } else {
      length = line[0] == kSymbolLead ? std::min<size_t>(3, line.size()) : 1;
      append_mark(shape, line[0] == kSymbolLead || line[0] < ' ' ? ' ' : line[0]);
    }
    line.remove_prefix(length);
  }
  return std::string(trim(shape));
}

bool is_generic_line(std::string_view line) {
  // The supervisor's own "exit code 3 after: LINE" says as much as that line does, and so it is with a signal.
  constexpr std::string_view kAfter = " after: ";
  const bool is_own = line.starts_with("exit code ") || line.starts_with("the command was ended by ");
  if (const size_t at = line.find(kAfter); is_own && at != std::string_view::npos)
    line.remove_prefix(at + kAfter.size());
  // Ninja names a failed command's output, and the reason follows.
  if (line.starts_with("FAILED: ")) return true;
  // rattler-build's page on how to run a failed script by hand.
  constexpr std::string_view kCross = "\xC3\x97 error";
  const std::string_view rest = line.substr(std::min(line.size(), kCross.size()));
  if (line.starts_with(kCross) && (rest.empty() || rest.starts_with("  ") || rest.starts_with(" To run "))) return true;
  const std::string shape = lower(line_shape(line));
  if (std::ranges::none_of(shape, [](char letter) { return is_ascii_letter(letter) || (letter & 0x80) != 0; }))
    return true;
  return std::ranges::any_of(kGenericParts, [&](auto part) { return shape.find(part) != std::string::npos; });
}

}  // namespace weft
