#include "runners/supervisor/inventory.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "common/files.hpp"
#include "common/text.hpp"
#include "runners/supervisor/diagnosis/lines.hpp"
#include "runners/supervisor/diagnosis/literals.hpp"

namespace weft::supervisor {
namespace {

constexpr size_t kMostItems = 3000;
constexpr size_t kLongestItem = 200;
/// A list has rules, headings and removals among its rows.
constexpr int kLinesBetweenRows = 30;
constexpr size_t kLongestRow = 64 << 10;

// The shortest sets the speed of the search.
const Literals& list_openings() {
  static const Literals openings(
      {"packages will be ", "packages in environment", "Version  Build", " \u2506 Channel ", "Successfully installed ",
       "Requirement already satisfied: ", " packages in ", "led 1 package in ", "Setting up ", "conda-forge",
       "compiler identification is ", "compiler for the host machine: ", "Digest: sha256:"},
      false);
  return openings;
}

/// Its groups are the name, the version and perhaps the build.
struct RowForm {
  RowForm(const char* of, const std::string& form) : kind(of), pattern(form, RE2::Latin1) {}
  const char* kind;
  RE2 pattern;
};

const auto& row_forms() {
  static const std::string name = R"(([A-Za-z0-9_][\w.+-]*))";
  static const std::string version = R"((\d[\w.!+]*))";
  static const std::string build = R"(([\w.+]+))";
  static const std::string column = R"( +\xE2\x94\x86 )";
  static const std::array<RowForm, 11> forms{{
      // conda's plan, for a new package and for one that is replaced. It cuts a long name in the first column.
      {"conda", R"(\S+ +(?:\S+ --> )?\S+::)" + name + "-" + version + "-" + build + "$"},
      {"conda", name + R"( +\S+ --> )" + version + "-" + build + "$"},
      // conda-build's plan.
      {"conda", name + ": +" + version + "-" + build + R"((?: +\S+)?$)"},
      // mamba's plan, and what `conda list` and `mamba list` print. Only the build or channel tells it from any table.
      {"conda", R"((?:\+ )?)" + name + " +" + version + R"( +([\w.+]+_\d+)(?: |$))"},
      {"conda", R"((?:\+ )?)" + name + " +" + version + " +" + build + " +(?:conda-forge|pkgs/|defaults)"},
      // rattler-build's table. Of its others, none has a version and a build.
      {"conda", name + column + version + column + build + column},
      {"pip", "Requirement already satisfied: ([A-Za-z0-9][\\w.-]*).* \\(" + version + "\\)$"},
      {"pip", "[+~] " + name + "==" + version + "(?: |$)"},
      {"apt", R"(Setting up ([a-z0-9][a-z0-9.+-]*)(?::\w+)? \((\d[^ )]*)\))"},
      {"compiler", R"(-- The (\w+ compiler) identification is (\w+ \d[\d.]*))"},
      {"compiler", R"((\S+ compiler) for the host machine: .* \((\w+ \d[\d.]*)[ )])"},
  }};
  return forms;
}

// As PEP 503 has it, since pip and uv write one name in several ways.
std::string python_name(std::string_view written) {
  std::string name = lower(written);
  std::ranges::replace_if(name, [](char letter) { return letter == '_' || letter == '.'; }, '-');
  return name;
}

}  // namespace

void Inventory::feed(std::string_view block) {
  while (!block.empty()) {
    if (lines_to_read_ == 0) {
      const size_t at = list_openings().find_first(block);
      if (at == std::string_view::npos) return;
      block.remove_prefix(block.find_last_of(kLineEnds, at) + 1);
      lines_to_read_ = kLinesBetweenRows;
    }
    const std::string_view line = block.substr(0, block.find_first_of(kLineEnds));
    block.remove_prefix(std::min(block.size(), line.size() + 1));
    if (line.empty()) continue;
    std::string plain;
    append_without_escapes(plain, line.substr(0, kLongestRow));
    const bool goes_on = read_line(trim(without_prefixes(plain))) || list_openings().find_first(line) != line.npos;
    lines_to_read_ = goes_on ? kLinesBetweenRows : lines_to_read_ - 1;
  }
}

bool Inventory::read_line(std::string_view line) {
  static const RE2 digest("Digest: (sha256:[0-9a-f]{12})", RE2::Latin1);
  static const RE2 pulled(R"(Status: (?:Downloaded newer image|Image is up to date) for ([^\s@]+))", RE2::Latin1);
  re2::StringPiece text(line.data(), line.size());
  if (constexpr std::string_view kInstalled = "Successfully installed "; line.starts_with(kInstalled)) {
    read_pip_list(line.substr(kInstalled.size()));
    return true;
  }
  if (RE2::Consume(&text, digest, &image_digest_)) return true;
  if (std::string image; !image_digest_.empty() && RE2::Consume(&text, pulled, &image)) {
    add("image", image, std::exchange(image_digest_, ""));
    return true;
  }
  for (const RowForm& form : row_forms()) {
    std::string name;
    std::string version;
    std::string build;
    const bool has_build = form.pattern.NumberOfCapturingGroups() == 3;
    if (!(has_build ? RE2::Consume(&text, form.pattern, &name, &version, &build)
                    : RE2::Consume(&text, form.pattern, &name, &version)))
      continue;
    add(form.kind, name, has_build ? version + " " + build : version);
    return true;
  }
  // mamba lists what it removes as well.
  return line.starts_with("- ");
}

void Inventory::read_pip_list(std::string_view list) {
  for (const std::string& word : split(list, ' ')) {
    const size_t dash = word.rfind('-');
    if (dash != std::string::npos && dash > 0 && word.find_first_of("0123456789", dash) == dash + 1)
      add("pip", word.substr(0, dash), word.substr(dash + 1));
  }
}

void Inventory::add(std::string kind, std::string name, const std::string& version) {
  if (known_.size() >= kMostItems || name.size() + version.size() > kLongestItem) return;
  if (kind == "pip") name = python_name(name);
  const auto [item, added] = known_.insert({std::move(kind), display_text(name), display_text(version)});
  if (added) items_.push_back(*item);
}

Json Inventory::items() const {
  Json all = items_;
  // The hosted runners of GitHub and Azure set both.
  if (const auto system = environment("ImageOS"), version = environment("ImageVersion"); system && version)
    all.insert(all.begin(), Json::array({"image", "runner image", display_text(*system + " " + *version)}));
  return all;
}

}  // namespace weft::supervisor
