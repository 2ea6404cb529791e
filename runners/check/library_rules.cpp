// `libraries`, `forbid` and `glibc`.
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "common/text.hpp"
#include "common/wildcard.hpp"
#include "runners/check/rules.hpp"

namespace weft::check {
namespace {

/// What the word `system` stands for: libraries that every installation of the platform has.
const Globs& system_libraries(Format format) {
  static const Globs of_linux = split(
      "ld-linux*.so.* ld64.so.* ld-musl-*.so.1 libc.musl-*.so.1 libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 librt.so.1 "
      "libpthread.so.0 libutil.so.1 libresolv.so.2 libanl.so.1 libgcc_s.so.1 libstdc++.so.6",
      ' ');
  static const Globs of_windows = split(
      "api-ms-win-*.dll ucrtbase.dll msvcrt.dll ntdll.dll kernel32.dll advapi32.dll user32.dll gdi32.dll shell32.dll "
      "shlwapi.dll ole32.dll oleaut32.dll ws2_32.dll bcrypt.dll crypt32.dll secur32.dll dbghelp.dll psapi.dll "
      "version.dll winmm.dll iphlpapi.dll userenv.dll rpcrt4.dll",
      ' ');
  static const Globs of_macos{"/usr/lib/*", "/System/Library/*"};
  return format == Format::elf ? of_linux : format == Format::pe ? of_windows : of_macos;
}

std::string as_loader_sees(const std::string& name, Format format) { return format == Format::pe ? lower(name) : name; }

bool lists_library(const Globs& globs, const std::string& library, Format format) {
  const std::string name = as_loader_sees(library, format);
  return std::ranges::any_of(globs, [&](const std::string& glob) {
    if (glob == "system") return lists_library(system_libraries(format), library, format);
    const std::string pattern = as_loader_sees(glob, format);
    return name_matches(pattern, name) || name_matches(pattern, file_name_of(name));
  });
}

bool is_relative_to_binary(std::string_view path) {
  return path.starts_with("$ORIGIN") || path.starts_with("${ORIGIN}") || path.starts_with('@');
}

bool is_fit_run_path(const std::string& path, const Globs& allowed) {
  static const RE2 of_system(R"(/(usr/(local/)?)?lib(32|64)?(/.*)?|/System/Library(/.*)?)", RE2::Latin1);
  // conda puts the environment's folder in place of its placeholder.
  if (is_relative_to_binary(path) || path.find("_placehold") != std::string::npos) return true;
  const auto allows = [&](const std::string& glob) { return glob.starts_with('/') && name_matches(glob, path); };
  return RE2::FullMatch(path, of_system) || std::ranges::any_of(allowed, allows);
}

std::string bundling_tool(Format format) {
  return format == Format::elf ? "auditwheel repair" : format == Format::pe ? "delvewheel repair" : "delocate-wheel";
}

/// How to do without a library, where a flag is known.
std::string way_around(const std::string& library) {
  const std::string name = lower(file_name_of(library));
  if (name.starts_with("msvcp") || name.starts_with("vcruntime"))
    return "Link the runtime statically with /MT (CMAKE_MSVC_RUNTIME_LIBRARY=MultiThreaded)";
  if (name.starts_with("libstdc++") || name.starts_with("libgcc_s"))
    return "Link with -static-libstdc++ -static-libgcc";
  if (name.starts_with("libcudart") || name.starts_with("cudart")) return "Link with nvcc --cudart=static";
  return "Link it statically";
}

/// Binaries that are installed together: those of a package, or all loose files.
class Bundle {
 public:
  Bundle(const CheckRules& rules, Findings& findings) : rules_(rules), findings_(findings) {}

  void add(const Package& package) {
    for (const Binary& binary : package.binaries) {
      for (const Linkage& slice : binary.slices) {
        members_.push_back({binary, slice});
        if (slice.is_shared) provided_.insert(key(slice, binary.file_name()));
      }
    }
    is_conda_ = package.kind == Package::Kind::conda;
    links_.insert(package.links.begin(), package.links.end());
  }

  void judge() {
    for (const Member& member : members_) {
      if (rules_.libraries) judge_needs(member);
      if (rules_.forbid) judge_forbidden(member);
      if (rules_.glibc) judge_glibc(member);
      judge_run_paths(member);
      judge_copies(member);
    }
  }

 private:
  struct Member {
    const Binary& binary;
    const Linkage& slice;
  };

  static std::string key(const Linkage& slice, const std::string& name) {
    return fmt::format("{} {} {}", static_cast<int>(slice.format), slice.machine, as_loader_sees(name, slice.format));
  }

  // The slices of a universal file would each say the same.
  void report(const Member& member, const char* rule, std::string message, std::string fix, bool breaks = true) {
    const Binary& binary = member.binary;
    if (!said_.emplace(&binary, rule + message).second) return;
    (breaks ? findings_.breaches : findings_.notes)
        .push_back({rule, binary.file, binary.member, std::move(message), std::move(fix)});
  }

  // A loader looks for a file of that name; the name inside a library does not help it.
  bool is_bundled(const Linkage& slice, const std::string& need) const {
    constexpr int kLongestChain = 8;
    if (need.find('/') != std::string::npos && !is_relative_to_binary(need)) return false;
    std::string name = file_name_of(need);
    for (int step = 0; step < kLongestChain && !provided_.contains(key(slice, name)) && links_.contains(name); ++step)
      name = links_.at(name);
    return provided_.contains(key(slice, name));
  }

  void judge_needs(const Member& member) {
    const Format format = member.slice.format;
    for (const std::string& need : member.slice.needs) {
      if (is_bundled(member.slice, need) || lists_library(*rules_.libraries, need, format)) continue;
      const bool of_system = lists_library(system_libraries(format), need, format);
      std::string fix = fmt::format("{}, bundle it with `{}`, or add it to `libraries` if every user has it.",
                                    way_around(need), bundling_tool(format));
      if (is_conda_) fix = "Add it to `libraries`, if a package among the recipe's run requirements has it.";
      if (of_system) fix = "It is a part of the platform: add it, or the word `system`, to `libraries`.";
      report(member, "libraries", fmt::format("needs {}, which is neither bundled nor allowed", quote(need)), fix);
    }
  }

  void judge_forbidden(const Member& member) {
    const Linkage& slice = member.slice;
    // libfoo and libfoo.so both forbid libfoo.so.1.
    const auto lists_a_stem = [&](std::string name) {
      for (; !name.empty(); name.resize(name.find('.') == std::string::npos ? 0 : name.rfind('.'))) {
        if (lists_library(*rules_.forbid, name, slice.format)) return true;
      }
      return false;
    };
    const auto is_forbidden = [&](const std::string& name) {
      return lists_a_stem(name) || lists_a_stem(without_hash(name));
    };
    for (const std::string& need : slice.needs) {
      if (!is_forbidden(need)) continue;
      report(member, "forbid", fmt::format("needs {}, which is forbidden", quote(need)),
             way_around(need) + ", or take it off the link line.");
    }
    if (slice.is_shared && (is_forbidden(member.binary.file_name()) || is_forbidden(slice.soname))) {
      report(member, "forbid", "is a forbidden library",
             fmt::format("Leave it out of the package; `{}` takes --exclude.", bundling_tool(slice.format)));
    }
  }

  void judge_glibc(const Member& member) {
    const Linkage& slice = member.slice;
    if (slice.glibc <= *rules_.glibc) return;
    const std::string floor = fmt::to_string(fmt::join(*rules_.glibc, "."));
    const std::string symbols = slice.glibc_symbols.empty() ? "" : " for " + join(slice.glibc_symbols, ", ");
    report(member, "glibc",
           fmt::format("needs glibc {}{}, and the floor is {}", fmt::join(slice.glibc, "."), symbols, floor),
           fmt::format("Build against glibc {0}: in a manylinux image of that age, or with conda-forge's sysroot {0}.",
                       floor));
  }

  void judge_run_paths(const Member& member) {
    for (const std::string& path : member.slice.run_paths) {
      if (is_fit_run_path(path, rules_.libraries.value_or(Globs()))) continue;
      report(
          member, "libraries", fmt::format("has the run path {}, a folder of the machine that built it", quote(path)),
          fmt::format("Make it start with {} (CMAKE_INSTALL_RPATH), or run `{}`. If users have that folder, add it to "
                      "`libraries`.",
                      member.slice.format == Format::elf ? "$ORIGIN" : "@loader_path",
                      bundling_tool(member.slice.format)),
          rules_.libraries.has_value());
    }
  }

  // Two Python modules may share a name, so only that of a library counts.
  static std::string library_name(const Member& member) {
    const std::string name = member.slice.format == Format::pe ? lower(member.binary.file_name()) : member.slice.soname;
    const std::string bare = without_hash(file_name_of(name));
    return (member.slice.format == Format::pe ? bare.ends_with(".dll") : bare.starts_with("lib")) ? bare : "";
  }

  void judge_copies(const Member& member) {
    const Binary& binary = member.binary;
    if (!member.slice.is_shared || binary.is_link) return;
    if (lists_library(rules_.copies, binary.file_name(), member.slice.format)) return;
    for (const std::string& identity : {binary.sha256, library_name(member)}) {
      if (identity.empty()) continue;
      const Binary& first = *firsts_.try_emplace(key(member.slice, identity), &binary).first->second;
      if (&first == &binary) continue;
      return report(
          member, "libraries",
          fmt::format("is a second copy of {}", display_text(first.member.empty() ? first.file : first.member)),
          "Install one. A wheel turns links into copies, and a repair tool bundles what it is not told to "
          "--exclude. If both are meant, name the file in `copies`.",
          rules_.libraries.has_value());
    }
  }

  const CheckRules& rules_;
  Findings& findings_;
  bool is_conda_ = false;
  std::vector<Member> members_;
  std::set<std::string> provided_;
  std::map<std::string, std::string> links_;
  std::map<std::string, const Binary*> firsts_;
  std::set<std::pair<const Binary*, std::string>> said_;
};

}  // namespace

std::string without_hash(std::string name) {
  static const RE2 hash(R"((-[0-9a-f]{8}|-[0-9a-f]{32})+\.)", RE2::Latin1);
  RE2::Replace(&name, hash, ".");
  return name;
}

void judge_libraries(const Packages& packages, const CheckRules& rules, Findings& findings) {
  Bundle loose(rules, findings);
  for (const Package& package : packages) {
    // What it seems to lack may be in the part that was not read.
    if (!package.error.empty()) continue;
    Bundle own(rules, findings);
    (package.kind == Package::Kind::loose ? loose : own).add(package);
    own.judge();
  }
  loose.judge();
}

}  // namespace weft::check
