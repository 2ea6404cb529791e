#include "client/init/starter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "client/matrix_files.hpp"
#include "common/text.hpp"
#include "matrix/dialects/texts.hpp"
#include "matrix/plan.hpp"
#include "matrix/spec/spec.hpp"

namespace weft::client::init {
namespace {

bool is_name_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; }

}  // namespace

std::string spec_text(const Starter& starter, const fs::path& root) {
  std::vector<std::string> parts;
  if (starter.checkout.submodules) parts.emplace_back("submodules: true");
  if (starter.checkout.history) parts.emplace_back("history: true");
  if (starter.checkout.lfs) parts.emplace_back("lfs: true");
  const std::string checkout = parts.empty() ? "" : "checkout: {" + join(parts, ", ") + "}\n";
  return fmt::format(
      "# `weft plan` shows these jobs, and `weft run` runs them.\n"
      "# Jobs start in this folder and share it, so build in $WEFT_JOB_DIR. Their values arrive as $MATRIX_NAME.\n"
      "name: {}\n{}tasks:\n{}",
      yaml_scalar(task_name(fs::weakly_canonical(root).filename().string())), checkout, starter.tasks);
}

size_t count_jobs(const std::string& spec, const fs::path& root) {
  matrix::Submission submission{spec};
  const Yaml document = parse_yaml(spec, submission.spec_name);
  for (const Yaml* from : matrix::imports_of(document)) {
    read_matrix_files(dialects::named_paths(*from), root, submission.files);
  }
  return matrix::make_plan(submission, {}).jobs.size();
}

dialects::Expansion expand_in(const fs::path& root, const dialects::Source& source) {
  dialects::Files files;
  read_matrix_files(source.paths, root, files);
  return dialects::expand(source, files);
}

std::optional<std::string> first_existing(const fs::path& root, const std::vector<std::string>& paths) {
  std::error_code ignored;
  const auto found = std::ranges::find_if(paths, [&](const auto& path) { return fs::exists(root / path, ignored); });
  return found == paths.end() ? std::nullopt : std::optional(*found);
}

std::string yaml_scalar(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return is_name_character(c) || c == '/'; });
  return plain && !text.empty() && text[0] != '-' && lower(text) != "null" ? std::string(text) : dump_json(text);
}

std::string yaml_run(std::string_view script, std::string_view lead) {
  const std::vector<std::string> lines = split(trim(script), '\n');
  if (std::ranges::any_of(lines, [](const std::string& line) { return display_text(line) != line; })) {
    return fmt::format("{}run: {}\n", lead, dump_json(script));
  }
  std::string text = fmt::format("{}run: |\n", lead);
  for (const auto& line : lines) text += line.empty() ? "\n" : fmt::format("{}  {}\n", lead, line);
  return text;
}

std::string yaml_list(std::string_view key, const std::vector<std::string>& items) {
  std::string text = items.empty() ? "" : fmt::format("    {}:\n", key);
  for (const auto& item : items) text += fmt::format("      - {}\n", yaml_scalar(item));
  return text;
}

std::string need_yaml(const std::string& task, const std::vector<std::string>& match, bool optional) {
  std::vector<std::string> pairs;
  pairs.reserve(match.size());
  for (const auto& name : match) pairs.push_back(name + ": " + name);
  return fmt::format("      - {{task: {}, all: true{}{}}}\n", yaml_scalar(task),
                     pairs.empty() ? "" : ", match: {" + join(pairs, ", ") + "}", optional ? ", optional: true" : "");
}

std::string failing_script(const std::string& reason) {
  return fmt::format("echo 'error: {}. Edit this task in weft.yml' >&2\nexit 1",
                     dialects::replace_all(reason, "'", "'\\''"));
}

std::string system_check(std::string_view pattern) {
  return fmt::format(R"sh(system={}
case "$(uname -sm) $OS" in $system) ;; *) echo "error: this job is for $system; give its task a pool" >&2; exit 1 ;; esac
)sh",
                     pattern);
}

std::string task_name(std::string_view text) {
  std::string name(text.substr(0, 80));
  std::ranges::replace_if(name, [](char c) { return !is_name_character(c); }, '-');
  name.erase(0, name.find_first_not_of("-."));
  return name.empty() ? "build" : name;
}

}  // namespace weft::client::init
