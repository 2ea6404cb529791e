#include "runners/check/findings_json.hpp"

#include <fmt/format.h>

#include <array>

#include "common/text.hpp"

namespace weft::check {
namespace {

Json text_or_null(const std::string& bytes) { return bytes.empty() ? Json() : Json(display_text(bytes)); }

Json texts_to_json(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(display_text(text));
  return list;
}

Json list_to_json(const std::vector<Finding>& findings, size_t most) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    if (list.size() == most) break;
    list.push_back({{"rule", finding.rule},
                    {"file", display_text(finding.file)},
                    {"member", text_or_null(finding.member)},
                    {"message", display_text(finding.message)},
                    {"fix", finding.fix}});
  }
  return list;
}

Json binary_to_json(const Binary& binary, const Linkage* linkage) {
  constexpr std::array kFormats{"elf", "pe", "mach-o"};
  const Linkage slice = linkage != nullptr ? *linkage : Linkage();
  Json cuda = Json::object();
  for (const auto& [target, bytes] : binary.device_code.total()) cuda[to_string(target)] = bytes;
  return {{"member", text_or_null(binary.member)},
          {"bytes", binary.bytes},
          {"format", linkage != nullptr ? Json(kFormats[static_cast<size_t>(slice.format)]) : Json()},
          {"machine", text_or_null(slice.machine)},
          {"soname", text_or_null(slice.soname)},
          {"needs", texts_to_json(slice.needs)},
          {"run_paths", texts_to_json(slice.run_paths)},
          {"glibc", text_or_null(fmt::to_string(fmt::join(slice.glibc, ".")))},
          {"cuda", cuda}};
}

}  // namespace

Json findings_to_json(const Findings& findings, size_t most) {
  return {{"passed", findings.breaches.empty()},
          {"breach_count", findings.breaches.size()},
          {"breaches", list_to_json(findings.breaches, most)},
          {"notes", list_to_json(findings.notes, most)}};
}

std::string describe(const Finding& finding) {
  const std::string member = finding.member.empty() ? "" : ": " + finding.member;
  return display_text(fmt::format("{}{} {} [{}]", finding.file, member, finding.message, finding.rule));
}

Json package_to_json(const Package& package) {
  Json binaries = Json::array();
  for (const Binary& binary : package.binaries) {
    if (binary.slices.empty()) binaries.push_back(binary_to_json(binary, nullptr));
    for (const Linkage& slice : binary.slices) binaries.push_back(binary_to_json(binary, &slice));
  }
  return {{"path", display_text(package.path)},
          {"kind", to_string(package.kind)},
          {"name", text_or_null(package.name)},
          {"bytes", package.bytes},
          {"unpacked_bytes", package.kind == Package::Kind::loose ? package.bytes : package.unpacked_bytes},
          {"binaries", binaries}};
}

}  // namespace weft::check
