#include "runners/check/package.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>
#include <fstream>

#include "common/crypto.hpp"
#include "common/text.hpp"
#include "runners/check/archive.hpp"
#include "runners/launcher/scratch_file.hpp"

namespace weft::check {
namespace {

using Kind = Package::Kind;

constexpr size_t kPartsKept = 50;
constexpr int kDeepestNesting = 3;
constexpr size_t kLongestPath = 4096;
// What is remembered of one file's binaries, links and packages.
constexpr size_t kMostNotedBytes = 48 << 20;

bool fits_pattern(const std::string& name, const RE2& pattern) { return RE2::FullMatch(name, pattern); }

bool is_named_as_library(const std::string& path) {
  static const RE2 name(R"((?i)[^.].*\.(so|dll|pyd|dylib)|lib.*\.so(\.\d+)+)", RE2::Latin1);
  return fits_pattern(file_name_of(path), name);
}

bool is_named_as_other_package(const std::string& path) {
  static const RE2 name(R"((?i).*\.(7z|rar|cab|deb|rpm|dmg|pkg|msi|iso|squashfs|tar\.(lz|lz4|lzma|lzo|br|z)))",
                        RE2::Latin1);
  return fits_pattern(path, name);
}

// Such a text stands where a development package's link to a library would be.
bool is_linker_script(std::string_view head) {
  return std::ranges::any_of(std::array{"/*", "INPUT", "GROUP", "OUTPUT_FORMAT"},
                             [&](const char* start) { return trim(head).starts_with(start); });
}

bool may_have_device_code(std::string_view head) {
  return head.starts_with("!<arch>\n") || head.starts_with("\x50\xED\x55\xBA");
}

bool may_be_binary(const std::string& path, std::string_view head) {
  return may_have_linkage(head) || may_have_device_code(head) || (is_named_as_library(path) && !is_linker_script(head));
}

/// The message without the name of a scratch file.
std::string reason_of(const InputError& error) {
  const std::string place = to_string(error.place());
  const std::string message = std::string(error.what()).substr(place.empty() ? 0 : place.size() + 2);
  return message.substr(0, message.rfind("; build or copy"));
}

/// False where it turns out to be no binary.
bool read_binary(const fs::path& path, Binary& binary) {
  cuda::BinaryFile file(path);
  binary.bytes = static_cast<int64_t>(file.size());
  try {
    binary.slices = read_linkage(file);
    if (binary.slices.empty() && !may_have_device_code(file.read(0, std::min<uint64_t>(8, file.size())))) {
      if (!is_named_as_library(binary.file_name())) return false;
      throw InputError("it is named as a library, and is no ELF, PE or Mach-O file");
    }
  } catch (const InputError& error) {
    binary.linkage_error = binary.device_code_error = reason_of(error);
    return true;
  }
  try {
    binary.device_code = cuda::read_device_code(file);
  } catch (const InputError& error) {
    binary.device_code_error = reason_of(error);
  }
  return true;
}

size_t noted_bytes(const Binary& binary) {
  size_t bytes = sizeof(binary) + binary.file.size() + binary.member.size();
  for (const Linkage& slice : binary.slices) {
    for (const auto* texts : {&slice.needs, &slice.run_paths, &slice.glibc_symbols}) {
      for (const std::string& text : *texts) bytes += sizeof(std::string) + text.size();
    }
  }
  for (const auto& fatbin : binary.device_code.fatbins) bytes += 64 * (1 + fatbin.size());
  return bytes;
}

std::string name_in_metadata(std::string_view head) {
  for (const std::string& line : split(head, '\n')) {
    if (lower(line).starts_with("name:")) return std::string(trim(line.substr(5)));
  }
  return "";
}

void read_metadata(const std::string& path, std::string_view head, Package& package) {
  static const RE2 of_wheel(R"([^/]+\.dist-info/METADATA)", RE2::Latin1);
  static const RE2 of_sdist(R"([^/]+/PKG-INFO)", RE2::Latin1);
  if (package.kind == Kind::archive && fits_pattern(path, of_sdist)) package.kind = Kind::sdist;
  if (package.kind == Kind::archive && path == "info/index.json") package.kind = Kind::conda;
  if (package.kind == Kind::conda && path == "info/index.json") {
    const Json index = parse_json(head, path);
    if (index.contains("name") && index["name"].is_string()) package.name = index["name"];
    package.is_for_any_platform = index.contains("subdir") && index["subdir"] == "noarch";
  }
  if (package.kind == Kind::sdist && fits_pattern(path, of_sdist)) package.name = name_in_metadata(head);
  if (package.kind == Kind::wheel && fits_pattern(path, of_wheel)) package.name = name_in_metadata(head);
}

void add_part(Part part, Package& package) {
  package.unpacked_bytes += part.bytes;
  std::vector<Part>& parts = package.largest_parts;
  const auto place = std::ranges::upper_bound(parts, part.bytes, std::greater(), &Part::bytes);
  parts.insert(place, std::move(part));
  if (parts.size() > kPartsKept) parts.pop_back();
}

class PackageReader {
 public:
  PackageReader(fs::path scratch, int64_t bytes) : scratch_(std::move(scratch)), budget_(bytes) {}

  void read(const fs::path& file, const std::string& shown, int depth) {
    note(sizeof(Package) + shown.size());
    Package& package =
        packages.emplace_back(Package{.path = shown, .bytes = static_cast<int64_t>(fs::file_size(file))});
    try {
      const std::string head = cuda::BinaryFile(file).read(0, std::min<int64_t>(512, package.bytes));
      package.is_of_other_format = is_named_as_other_package(shown);
      if (package.is_of_other_format) throw InputError("weft reads only wheels, conda packages, zip and tar files");
      if (is_named_as_archive(shown) || starts_as_archive(head)) {
        package.kind = shown.ends_with(".whl") ? Kind::wheel : shown.ends_with(".conda") ? Kind::conda : Kind::archive;
        package.is_for_any_platform = shown.ends_with("-any.whl");
        read_members(file, shown, package, depth);
      } else if (may_be_binary(shown, head)) {
        add_binary(file, {.file = shown, .sha256 = digest_of(file), .is_link = fs::is_symlink(file)}, package);
      }
    } catch (const InputError& error) {
      package.error = reason_of(error);
    }
  }

  std::deque<Package> packages;

 private:
  static std::string digest_of(const fs::path& file) {
    Sha256 digest;
    std::ifstream stream(file, std::ios::binary);
    for (std::string block(1 << 16, '\0'); stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0;) {
      digest.add({block.data(), static_cast<size_t>(stream.gcount())});
    }
    return digest.hex();
  }

  void note(size_t bytes) {
    noted_ += bytes;
    if (noted_ > kMostNotedBytes) throw InputError("it has too many binaries, links or archives to list");
  }

  void add_binary(const fs::path& file, Binary binary, Package& package) {
    if (!read_binary(file, binary)) return;
    note(noted_bytes(binary));
    package.binaries.push_back(std::move(binary));
  }

  void read_members(const fs::path& file, const std::string& name, Package& package, int depth) {
    if (depth > kDeepestNesting)
      throw InputError(fmt::format("it is nested in more than {} archives", kDeepestNesting));
    read_archive(file, name, budget_, [&](const Entry& entry) { read_member(entry, name, package, depth); });
  }

  void read_member(const Entry& entry, const std::string& archive, Package& package, int depth) {
    if (entry.path.size() > kLongestPath) throw InputError(fmt::format("the name {} is too long", quote(entry.path)));
    if (!entry.link.empty()) {
      note(128 + entry.path.size() + entry.link.size());
      package.links[file_name_of(entry.path)] = file_name_of(entry.link);
      return;
    }
    std::string_view bytes = entry.read();
    read_metadata(entry.path, bytes, package);
    // A conda package keeps its recipe and its tests in `info`, and installs none of them.
    const bool is_installed = package.kind != Kind::conda || !entry.path.starts_with("info/");
    const bool is_half = archive.ends_with(".conda") && entry.path.ends_with(".tar.zst");
    // In a package, another archive is data: often a test's, and broken on purpose.
    const bool is_package =
        package.kind == Kind::archive && (is_named_as_archive(entry.path) || is_named_as_other_package(entry.path));
    const bool is_binary = is_installed && may_be_binary(entry.path, bytes);
    if (is_binary && entry.path.empty())
      throw InputError("a binary's name is not ASCII, and there is no C.UTF-8 locale");

    const launcher::ScratchFile copy(scratch_ / ("weft-check-" + random_hex(8)));
    std::ofstream stream;
    if (is_half || is_package || is_binary) stream.open(copy.path(), std::ios::binary);
    Sha256 digest;
    int64_t size = 0;
    for (; !bytes.empty(); bytes = entry.read()) {
      size += std::ssize(bytes);
      if (is_binary) digest.add(bytes);
      if (stream.is_open()) stream << bytes;
    }
    if (stream.is_open()) stream.close();
    if (!stream) throw_errno(fmt::format("cannot unpack {} into {}", quote(entry.path), scratch_.string()));

    if (is_half) return read_members(copy.path(), entry.path, package, depth + 1);
    add_part({entry.path, size}, package);
    if (is_package) return read(copy.path(), package.path + "/" + entry.path, depth + 1);
    if (is_binary)
      add_binary(copy.path(), {.file = package.path, .member = entry.path, .sha256 = digest.hex()}, package);
  }

  fs::path scratch_;
  UnpackBudget budget_;
  size_t noted_ = 0;
};

}  // namespace

std::string file_name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string Binary::file_name() const { return file_name_of(member.empty() ? file : member); }

std::string to_string(Package::Kind kind) {
  constexpr std::array kNames{"file", "archive", "sdist", "wheel", "conda"};
  return kNames[static_cast<size_t>(kind)];
}

std::vector<Package> read_packages(const fs::path& file, const std::string& shown_path, const fs::path& scratch) {
  PackageReader reader(scratch, static_cast<int64_t>(fs::file_size(file)));
  reader.read(file, shown_path, 0);
  return {std::make_move_iterator(reader.packages.begin()), std::make_move_iterator(reader.packages.end())};
}

}  // namespace weft::check
