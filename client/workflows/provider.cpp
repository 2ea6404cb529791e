#include "client/workflows/provider.hpp"

#include <fmt/format.h>

#include <fstream>
#include <initializer_list>
#include <utility>

#include "client/display/console.hpp"
#include "client/workflows/source_line.hpp"
#include "common/crypto.hpp"
#include "common/error.hpp"
#include "common/files.hpp"
#include "common/text.hpp"

namespace weft::client::workflows {
namespace {

using Replacements = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::string replaced(std::string text, Replacements replacements) {
  for (const auto& [from, to] : replacements) {
    for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
      text.replace(at, from.size(), to);
  }
  return text;
}

std::string github_data(const std::string& text) {
  return replaced(without_commands(text), {{"%", "%25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}
std::string github_property(const std::string& text) {
  return replaced(github_data(text), {{":", "%3A"}, {",", "%2C"}});
}
std::string azure_data(const std::string& text) {
  return replaced(without_commands(text), {{"%", "%AZP25"}, {"\r", "%0D"}, {"\n", "%0A"}});
}
std::string azure_property(const std::string& text) { return replaced(azure_data(text), {{";", "%3B"}, {"]", "%5D"}}); }

void write_github_output(const std::string& name, const std::string& value) {
  const std::string path = environment("GITHUB_OUTPUT").value_or("");
  const std::string lines = fmt::format("{0}<<{1}\n{2}\n{1}\n", name, random_hex(16), value);
  if (!(std::ofstream(path, std::ios::binary | std::ios::app) << lines << std::flush))
    throw InputError(
        fmt::format("cannot write to GITHUB_OUTPUT, which is {}; this is for a workflow's step", quote(path)));
}

}  // namespace

bool under_github() { return environment("GITHUB_ACTIONS") == "true"; }
bool under_azure() { return lower(environment("TF_BUILD").value_or("")) == "true"; }

void set_output(const std::string& name, const std::string& value) {
  if (!under_azure()) return write_github_output(name, value);
  write_bytes(stdout, fmt::format("##vso[task.setvariable variable={};isOutput=true]{}\n", name, azure_data(value)));
}

void set_variable(const std::string& name, const std::string& value) {
  if (!under_azure()) return write_github_output(name, value);
  write_bytes(stdout, fmt::format("##vso[task.setvariable variable=weftStep_{}]{}\n", name, azure_data(value)));
}

std::string add_to_summary(std::string_view markdown) {
  if (under_github()) {
    if (const auto path = environment("GITHUB_STEP_SUMMARY"))
      std::ofstream(*path, std::ios::binary | std::ios::app) << '\n' << markdown;
    return "";
  }
  if (!under_azure()) return "";
  std::error_code none;
  const fs::path folder = environment("AGENT_TEMPDIRECTORY").value_or(fs::temp_directory_path(none).string());
  const fs::path path = folder / fmt::format("weft-{}.md", random_hex(4));
  if (!(std::ofstream(path, std::ios::binary) << markdown << std::flush)) return "";
  return fmt::format("##vso[task.uploadsummary]{}\n", azure_data(path.string()));
}

std::string annotation(Level level, const std::string& title, const std::string& message) {
  if (!under_github() && !under_azure()) return "";
  const char* kind = level == Level::error ? "error" : "warning";
  const auto checkout = environment(under_github() ? "GITHUB_WORKSPACE" : "BUILD_SOURCESDIRECTORY");
  const auto at = checkout ? find_source_line(message, *checkout) : std::nullopt;
  if (under_github()) {
    const std::string place = at ? fmt::format("file={},line={},", github_property(at->file), at->line) : "";
    return fmt::format("::{} {}title={}::{}\n", kind, place, github_property(title), github_data(message));
  }
  const std::string place = at ? fmt::format(";sourcepath={};linenumber={}", azure_property(at->file), at->line) : "";
  return fmt::format("##vso[task.logissue type={}{}]{}\n", kind, place, azure_data(title + ": " + message));
}

std::string begin_fold(const std::string& title) {
  if (under_github()) return fmt::format("::group::{}\n", github_data(title));
  return under_azure() ? fmt::format("##[group]{}\n", without_commands(display_text(title))) : "";
}

std::string end_fold() {
  if (under_github()) return "::endgroup::\n";
  return under_azure() ? "##[endgroup]\n" : "";
}

std::string without_commands(std::string text) {
  if (!under_github() && !under_azure()) return text;
  return replaced(std::move(text), {{"##[", "## ["}, {"##vso[", "## vso["}});
}

}  // namespace weft::client::workflows
