#include <fmt/format.h>

#include <algorithm>

#include "client/command.hpp"
#include "client/display/console.hpp"
#include "common/text.hpp"
#include "common/units.hpp"
#include "runners/check/findings_json.hpp"

namespace weft::client {
namespace {

std::vector<fs::path> files_to_check(const fs::path& given) {
  if (std::error_code unknown; fs::is_regular_file(given, unknown)) return {given};
  if (std::error_code unknown; !fs::is_directory(given, unknown))
    throw InputError(
        fmt::format("{} is no file or folder; name what was built, such as dist/*.whl", quote(given.string())));
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(given)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  if (files.empty()) throw InputError(fmt::format("the folder {} has no file to check", quote(given.string())));
  std::ranges::sort(files);
  return files;
}

check::Packages read_named_packages(const std::vector<std::string>& names) {
  check::Packages packages;
  std::set<fs::path> seen;
  for (const std::string& name : names) {
    for (const fs::path& file : files_to_check(name)) {
      if (!seen.insert(file.lexically_normal()).second) continue;
      std::ranges::move(check::read_packages(file, file.generic_string(), fs::temp_directory_path()),
                        std::back_inserter(packages));
    }
  }
  return packages;
}

Json base_sizes(const Arguments& arguments) {
  if (arguments.has("growth") != arguments.has("base"))
    throw InputError("--growth and --base go together, as in --growth 5% --base old/pkg.whl");
  const check::Packages packages = read_named_packages(arguments.values("base"));
  for (const check::Package& package : packages) {
    if (!package.error.empty()) throw InputError({package.path}, "this base cannot be read: " + package.error);
  }
  return check::sizes_to_json(packages);
}

void list_binary(const Console& console, const Json& binary) {
  const auto line = [&](std::string_view label, const std::vector<std::string>& texts) {
    if (!texts.empty()) console.line(fmt::format("    {:<10}{}", label, join(texts, ", ")));
  };
  std::vector<std::string> facts;
  for (const char* key : {"format", "machine"}) {
    if (!binary[key].is_null()) facts.push_back(binary[key]);
  }
  facts.push_back(format_size(binary["bytes"]));
  const std::string member = member_or<std::string>(binary, "member", "");
  console.line(fmt::format("  {}{}", member.empty() ? "" : member + ": ", join(facts, ", ")));
  line("needs", binary["needs"]);
  line("run path", binary["run_paths"]);
  if (!binary["glibc"].is_null()) line("glibc", {binary["glibc"].get<std::string>()});
  std::vector<std::string> targets;
  for (const auto& [target, bytes] : binary["cuda"].items()) targets.push_back(target + " " + format_size(bytes));
  line("CUDA", targets);
}

void list_package(const Console& console, const Json& package) {
  const std::string name = member_or<std::string>(package, "name", "");
  console.line(fmt::format("{}: {}{}, {}", console.paint(package["path"].get<std::string>(), Colour::bold),
                           package["kind"].get<std::string>(), name.empty() ? "" : " of " + name,
                           format_size(package["bytes"])));
  for (const Json& binary : package["binaries"]) list_binary(console, binary);
}

void print_findings(const Console& console, const std::vector<check::Finding>& findings, const std::string& label) {
  for (const check::Finding& finding : findings) {
    console.line(fmt::format("{} {}", label, describe(finding)));
    console.line("  " + finding.fix);
  }
}

std::string check_verdict(const check::Packages& packages, const check::Findings& findings) {
  size_t binaries = 0;
  for (const check::Package& package : packages) binaries += package.binaries.size();
  const size_t breaches = findings.breaches.size();
  return fmt::format("{} {} in {} with {} {}", breaches == 0 ? "No" : std::to_string(breaches),
                     breaches > 1 ? "breaches" : "breach", counted(packages.size(), "file"), binaries,
                     binaries == 1 ? "binary" : "binaries");
}

int run_check(const Arguments& arguments) {
  CheckRules rules;
  bool has_rule = false;
  for (const std::string& key : check_rule_keys()) {
    if (!arguments.has(key)) continue;
    rules.set(key, arguments.values(key));
    has_rule = true;
  }
  const Json base = base_sizes(arguments);
  const check::Packages packages = read_named_packages(arguments.values("FILE"));
  check::Findings findings = check::judge(packages, rules, base);
  // A list that lacks a file must not pass for whole.
  if (const auto is_unread = [](const check::Finding& note) { return note.rule == "read"; }; !has_rule) {
    std::ranges::copy_if(findings.notes, std::back_inserter(findings.breaches), is_unread);
    std::erase_if(findings.notes, is_unread);
  }

  if (arguments.has("json")) {
    Json document = check::findings_to_json(findings);
    document["files"] = Json::array();
    for (const check::Package& package : packages) document["files"].push_back(check::package_to_json(package));
    print_json(document);
  } else {
    const Console console;
    for (const check::Package& package : packages) {
      if (!has_rule) list_package(console, check::package_to_json(package));
    }
    print_findings(console, findings.notes, console.paint("note:", Colour::yellow));
    print_findings(console, findings.breaches, console.paint("breach:", Colour::red));
    if (has_rule) console.line(check_verdict(packages, findings));
  }
  return findings.breaches.empty() ? kExitPassed : kExitFailed;
}

}  // namespace

Command check_command() {
  return {
      "check",
      "Look inside wheels, conda packages, archives and libraries, without running them",
      {{"FILE", "", "What was built, or a folder of it", true, true},
       {"--libraries", "GLOBS", "Libraries that may be needed and not bundled; `system` is the platform's own", true},
       {"--copies", "GLOBS", "With --libraries, those that may be there twice", true},
       {"--forbid", "GLOBS", "Libraries that may be neither needed nor bundled", true},
       {"--glibc", "V", "The oldest glibc that must do"},
       {"--cuda", "LIST", "GPUs that need code in every library with kernels"},
       {"--size", "N", "The most that a file may have, such as 100MB"},
       {"--growth", "N", "The most that a file may have grown since --base, such as 5% or 10MB"},
       {"--base", "FILE", "An earlier build, or a folder of them", true},
       {"--names", "GLOBS", "The names that packages may have", true},
       {"--json", "", "Print one JSON document"}},
      {"weft check dist/*.whl", "weft check dist --libraries system,libcuda.so.1 --glibc 2.28 --cuda 75,80,90",
       "weft check dist --forbid msvcp140.dll --size 100MB", "weft check dist --growth 5% --base released"},
      run_check};
}

}  // namespace weft::client
