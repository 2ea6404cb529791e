// `size` and `growth`.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/units.hpp"
#include "runners/check/rules.hpp"

namespace weft::check {
namespace {

// So that what a job reports stays small.
constexpr size_t kMostFilesListed = 200;
constexpr size_t kMostPartsListed = 1000;
constexpr size_t kCausesShown = 3;

bool has_size_worth_keeping(const Package& package) {
  return package.error.empty() && (package.kind != Package::Kind::loose || !package.binaries.empty());
}

Json part_to_json(const Package& package, const Part& part) {
  Json object{{"path", display_text(part.path)}, {"bytes", part.bytes}, {"cuda", Json::object()}};
  const auto binary = std::ranges::find(package.binaries, part.path, &Binary::member);
  if (binary == package.binaries.end()) return object;
  for (const auto& [target, bytes] : binary->device_code.total()) object["cuda"][to_string(target)] = bytes;
  return object;
}

Json size_to_json(const Package& package, size_t most_parts) {
  Json parts = Json::array();
  if (package.kind == Package::Kind::loose) parts.push_back(part_to_json(package, {"", package.bytes}));
  for (const Part& part : package.largest_parts) {
    if (parts.size() < most_parts) parts.push_back(part_to_json(package, part));
  }
  return {{"path", display_text(package.path)},
          {"kind", to_string(package.kind)},
          {"name", package.name.empty() ? Json() : Json(display_text(package.name))},
          {"bytes", package.bytes},
          {"parts", parts}};
}

/// A path without what a new version changes in it.
std::string shape_of(const std::string& path) {
  static const RE2 version(R"(\d+([._]?(dev|post|rc|a|b)?\d+)*(\+[\w.]+)?|h[0-9a-f]{7})", RE2::Latin1);
  std::string shape = without_hash(path);
  RE2::GlobalReplace(&shape, version, "#");
  return shape;
}

/// The item that `now` is a later version of, or null. Of several, that whose path ends most alike: cp312 and cp313
/// have one shape.
const Json* earlier_version(const Json& items, const Json& now) {
  const std::string path = now.at("path");
  const std::string shape = shape_of(file_name_of(path));
  const Json name = now.value("name", Json());
  const Json* best = nullptr;
  ptrdiff_t longest = -1;
  for (const Json& item : items) {
    const std::string other = item.at("path");
    const bool is_same_package =
        !name.is_null() && item.value("name", Json()) == name && item.at("kind") == now.at("kind");
    if (!is_same_package && shape_of(file_name_of(other)) != shape) continue;
    const auto alike = std::mismatch(path.rbegin(), path.rend(), other.rbegin(), other.rend()).first - path.rbegin();
    if (alike <= longest) continue;
    best = &item;
    longest = alike;
  }
  return best;
}

/// The largest few, as "a 3.0MiB, b 1.0MiB".
std::string largest_of(std::vector<std::pair<int64_t, std::string>> amounts) {
  std::ranges::sort(amounts, std::greater());
  std::vector<std::string> texts;
  for (const auto& [bytes, text] : amounts) {
    if (bytes > 0 && texts.size() < kCausesShown) texts.push_back(text);
  }
  return join(texts, ", ");
}

/// The parts that are larger than in `before`, each with the CUDA architectures that are. `sign` starts each amount.
std::string causes_of_size(const Json& file, const Json& before, std::string_view sign) {
  std::vector<std::pair<int64_t, std::string>> parts;
  for (const Json& part : file.at("parts")) {
    const Json* earlier = earlier_version(before, part);
    std::vector<std::pair<int64_t, std::string>> targets;
    for (const auto& [target, bytes] : part.at("cuda").items()) {
      const int64_t more = bytes.get<int64_t>() - (earlier ? member_or<int64_t>(earlier->at("cuda"), target, 0) : 0);
      targets.emplace_back(more, fmt::format("{} {}{}", target, sign, format_size(more)));
    }
    const std::string path = part.at("path");
    const std::string cuda = largest_of(targets);
    if (path.empty()) return cuda.empty() ? "" : "; " + cuda;
    const int64_t more = part.at("bytes").get<int64_t>() - (earlier ? earlier->at("bytes").get<int64_t>() : 0);
    parts.emplace_back(more,
                       fmt::format("{} {}{}{}", path, sign, format_size(more), cuda.empty() ? "" : " (" + cuda + ")"));
  }
  const std::string text = largest_of(parts);
  return text.empty() ? "" : "; unpacked: " + text;
}

std::string way_to_shrink(const Package& package) {
  const auto has_fatbins = [](const Binary& binary) { return !binary.device_code.fatbins.empty(); };
  return std::ranges::any_of(package.binaries, has_fatbins)
             ? "Strip its libraries, or build fewer CUDA architectures (`weft advise arch` says which)"
             : "Strip its libraries, or leave out files that users do not need";
}

}  // namespace

Json sizes_to_json(const Packages& packages) {
  std::vector<const Package*> listed;
  for (const Package& package : packages) {
    if (has_size_worth_keeping(package)) listed.push_back(&package);
  }
  std::ranges::sort(listed, [](auto* a, auto* b) { return std::tie(b->bytes, a->path) < std::tie(a->bytes, b->path); });
  listed.resize(std::min(listed.size(), kMostFilesListed));
  Json files = Json::array();
  for (const Package* package : listed) files.push_back(size_to_json(*package, kMostPartsListed / listed.size()));
  return files;
}

void judge_sizes(const Packages& packages, int64_t limit, Findings& findings) {
  for (const Package& package : packages) {
    if (package.bytes <= limit) continue;
    findings.breaches.push_back(
        {"size", package.path, "",
         fmt::format("has {}, which is {} over the limit of {}{}", format_size(package.bytes),
                     format_size(package.bytes - limit), format_size(limit),
                     causes_of_size(size_to_json(package, kMostPartsListed), Json::array(), "")),
         way_to_shrink(package) + "."});
  }
}

void judge_growth(const Packages& packages, const Growth& limit, const Json& base, Findings& findings) {
  for (const Package& package : packages) {
    if (!has_size_worth_keeping(package)) continue;
    const Json now = size_to_json(package, kMostPartsListed);
    const Json* earlier = earlier_version(base, now);
    if (earlier == nullptr) {
      findings.notes.push_back({"growth", package.path, "", "was not compared: no earlier size of it is known",
                                "Later runs are compared with it once the base branch has built it."});
      continue;
    }
    const int64_t before = earlier->at("bytes");
    const int64_t more = package.bytes - before;
    if (more <= limit.bytes + static_cast<int64_t>(limit.share * static_cast<double>(before))) continue;
    findings.breaches.push_back(
        {"growth", package.path, "",
         fmt::format("grew by {} ({:.1f}%) from {}, and the limit is {}{}", format_size(more),
                     100.0 * static_cast<double>(more) / static_cast<double>(std::max<int64_t>(before, 1)),
                     format_size(before), limit.text, causes_of_size(now, earlier->at("parts"), "+")),
         way_to_shrink(package) + ". If the growth is meant, raise `growth` for this change."});
  }
}

}  // namespace weft::check
