#include "daemon/import/job_names.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <deque>

#include "common/text.hpp"

namespace weft::daemon {
namespace {

// A pattern's first group is the text that it takes out of a name, and `value` is written with the later ones.
struct AxisGuess {
  const char* axis;
  RE2 pattern;
  const char* value;
  bool needs_brackets;  // a bare number means nothing in running text

  AxisGuess(const char* axis, const std::string& body, const char* value, bool needs_brackets = false)
      : axis(axis), pattern("(?i)" + body), value(value), needs_brackets(needs_brackets) {}
};

const std::deque<AxisGuess>& axis_guesses() {
  static const std::deque<AxisGuess> guesses = [] {
    std::deque<AxisGuess> list;
    list.emplace_back("platform", R"((?:^|[^a-z])((linux|osx|win)[-_](64|32|aarch64|arm64|ppc64le|s390x)))",
                      R"(\2-\3)");
    list.emplace_back("os", R"((?:^|[^a-z])((?:ubuntu|windows|macos)-(?:latest|\d+(?:\.\d+)?)(?:-arm)?))", R"(\1)");
    list.emplace_back("cuda", R"(((?:cuda_compiler_version|cuda|ctk)[-_ ]?(\d\d\.\d+(?:\.\d+)?|None)))", R"(\2)");
    list.emplace_back("cuda", R"((?:^|[^a-z])(cu(\d\d)(\d))(?:$|\D))", R"(\2.\3)");
    list.emplace_back("python", R"((py(?:thon)?[-_ ]?(\d\.\d+)(?:\.____cpython)?))", R"(\2)");
    list.emplace_back("python", R"((?:^|[^a-z])((?:cp|py)(3)(\d\d?))(?:$|\D))", R"(\2.\3)");
    list.emplace_back("python", R"(^(3\.(?:[6-9]|1\d)t?)$)", R"(\1)", true);
    list.emplace_back("cuda", R"(^(1[1-3]\.\d(?:\.\d)?)$)", R"(\1)", true);
    return list;
  }();
  return guesses;
}

// Takes the first value that the guess finds out of `text`.
std::optional<std::string> take_value(std::string& text, const AxisGuess& guess) {
  std::array<re2::StringPiece, 4> groups;
  const int count = guess.pattern.NumberOfCapturingGroups() + 1;
  if (!guess.pattern.Match(text, 0, text.size(), RE2::UNANCHORED, groups.data(), count)) return std::nullopt;
  std::string value;
  guess.pattern.Rewrite(&value, guess.value, groups.data(), count);
  text.replace(groups[1].data() - text.data(), groups[1].size(), " ");
  return value;
}

std::string path_safe(std::string text) {
  static const RE2 unsafe("[^A-Za-z0-9._+]+", RE2::Latin1);
  RE2::GlobalReplace(&text, unsafe, "-");
  text.erase(0, text.find_first_not_of("-._"));
  text.erase(text.find_last_not_of("-._") + 1);
  return text.substr(0, 200);
}

std::pair<std::string, std::string> name_value(const std::string& item, size_t position, const Values& taken) {
  static const RE2 pair(R"(([A-Za-z][\w-]*)\s*[=:]\s*(.+))");
  if (std::string axis, value; RE2::FullMatch(item, pair, &axis, &value) && find_value(taken, axis) == nullptr)
    return {axis, value};
  for (const AxisGuess& guess : axis_guesses()) {
    std::string rest = item;
    const auto value = take_value(rest, guess);
    if (value && trim(rest).empty() && find_value(taken, guess.axis) == nullptr) return {guess.axis, *value};
  }
  return {fmt::format("value{}", position + 1), item};
}

// GitHub cuts a name at 97 characters and adds three dots. What is left of the last value could pass for another.
std::string without_cut_value(std::string name) {
  static const RE2 later_value(R"(,[^,()]*\.\.\.($| / ))");
  static const RE2 first_value(R"(\([^,()]*\.\.\.($| / ))");
  static const RE2 number(R"([\d.]*\.\.\.$)");
  RE2::GlobalReplace(&name, later_value, R"()\1)");
  RE2::GlobalReplace(&name, first_value, R"(\1)");
  RE2::Replace(&name, number, "");
  return name;
}

}  // namespace

NamedJob read_job_name(const std::string& name, const std::vector<std::string>& axes) {
  static const RE2 brackets(R"(\(([^()]*)(?:\)|$))");
  NamedJob job{path_safe(name)};
  std::string rest = without_cut_value(name);
  for (std::string list; RE2::PartialMatch(rest, brackets, &list); RE2::Replace(&rest, brackets, " ")) {
    for (const auto& part : split(list, ',')) {
      const std::string item(trim(part));
      const size_t position = job.matrix.size();
      if (position < axes.size()) {
        job.matrix.emplace_back(axes[position], item);
      } else if (!item.empty()) {
        job.matrix.push_back(name_value(item, position, job.matrix));
      }
    }
  }
  for (const AxisGuess& guess : axis_guesses()) {
    if (guess.needs_brackets || find_value(job.matrix, guess.axis) != nullptr) continue;
    if (auto value = take_value(rest, guess)) job.matrix.emplace_back(guess.axis, std::move(*value));
  }
  job.task = path_safe(rest);
  if (job.task.empty()) job.task = "build";
  if (job.name.empty()) job.name = "job";
  return job;
}

}  // namespace weft::daemon
