#include "client/reuse/named_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "client/api/checkout.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"
#include "common/wildcard.hpp"

namespace weft::client::reuse {
namespace {

constexpr size_t kMostFilesNamed = 200;

using Names = std::vector<std::string>;

Names names_of(const std::string& path) {
  Names names = split(path, '/');
  std::erase_if(names, [](const std::string& name) { return name.empty() || name == "."; });
  return names;
}

enum class Fit { outside, above, inside };

// A hidden file changes a build like any other, so `*` takes it too.
bool fits_name(const std::string& pattern, const std::string& name) {
  return name_matches(pattern, name) || (pattern.starts_with('*') && name_matches(pattern, "_" + name));
}

Fit fit_of(std::span<const std::string> glob, std::span<const std::string> path) {
  if (glob.empty()) return Fit::inside;
  if (path.empty()) return Fit::above;
  if (glob[0] == "**") return std::max(fit_of(glob.subspan(1), path), fit_of(glob, path.subspan(1)));
  return fits_name(glob[0], path[0]) ? fit_of(glob.subspan(1), path.subspan(1)) : Fit::outside;
}

/// Collects the entries of a source that some globs name.
class Choice {
 public:
  explicit Choice(const std::vector<std::string>& globs) : unmatched_(globs.begin(), globs.end()) {
    for (const std::string& glob : globs) {
      const bool excludes = glob.starts_with('!');
      if (excludes) unmatched_.erase(glob);
      for (const std::string& one : glob_alternatives(glob.substr(excludes ? 1 : 0)))
        (excludes ? excluded_ : included_).emplace_back(glob, names_of(one));
    }
  }

  Fit fit(const std::string& path) const {
    const Names names = names_of(path);
    const auto takes = [&](const Glob& glob) { return fit_of(glob.second, names) == Fit::inside; };
    Fit best = Fit::outside;
    for (const Glob& glob : included_) best = std::max(best, fit_of(glob.second, names));
    return std::ranges::any_of(excluded_, takes) ? Fit::outside : best;
  }

  /// `**` does not go through links, but a glob that spells one out does.
  bool takes_link(const std::string& path) const {
    const Names names = names_of(path);
    const auto spells_it = [&](const Glob& glob) {
      const auto start = std::span(glob.second).first(std::min(names.size(), glob.second.size()));
      return std::ranges::count(start, "**") == 0 && fit_of(start, names) == Fit::inside;
    };
    return fit(path) == Fit::inside || (fit(path) == Fit::above && std::ranges::any_of(included_, spells_it));
  }

  void add(const std::string& path, const std::string& digest, Fit least = Fit::inside) {
    files_.digests[path] = digest;
    const Names names = names_of(path);
    for (const auto& [text, glob] : included_) {
      if (fit_of(glob, names) >= least) unmatched_.erase(text);
    }
  }

  void add_link(const std::string& path, const std::string& target) {
    add(path, "link " + target, Fit::above);
    const std::string led_to = (fs::path(path).parent_path() / target).lexically_normal().generic_string();
    if (led_to.starts_with('/') || led_to.starts_with("../") || fit(led_to) != Fit::inside)
      files_.problem = fmt::format("the link {} leads out of `paths`; add {}, or leave the link out with '!'",
                                   quote(path), quote(led_to));
  }

  NamedFiles take() {
    if (files_.digests.empty() && !included_.empty())
      return {.problem = "`paths` matches no file; its globs start in the folder where the job does"};
    files_.unmatched.assign(unmatched_.begin(), unmatched_.end());
    return std::move(files_);
  }

 private:
  using Glob = std::pair<std::string, Names>;

  std::vector<Glob> included_;
  std::vector<Glob> excluded_;
  std::set<std::string> unmatched_;
  NamedFiles files_;
};

}  // namespace

NamedFiles files_in_folder(const fs::path& folder, const std::vector<std::string>& globs) try {
  Choice choice(globs);
  for (fs::recursive_directory_iterator entry(folder); entry != fs::end(entry); ++entry) {
    const std::string path = entry->path().lexically_relative(folder).generic_string();
    const Fit fit = entry->path().filename() == ".git" ? Fit::outside : choice.fit(path);
    if (fit == Fit::outside) {
      entry.disable_recursion_pending();
    } else if (entry->is_symlink()) {
      if (choice.takes_link(path)) choice.add_link(path, fs::read_symlink(entry->path()).generic_string());
    } else if (fit == Fit::inside && entry->is_regular_file()) {
      const std::string digest = file_digest(entry->path());
      if (digest.empty()) return {.problem = quote(path) + " cannot be read"};
      choice.add(path, digest);
    }
  }
  return choice.take();
} catch (const fs::filesystem_error& error) {
  return {.problem = fmt::format("{} cannot be read: {}", quote(error.path1().string()), error.code().message())};
}

NamedFiles files_in_commit(const fs::path& folder, const std::string& commit, const std::vector<std::string>& globs) {
  Choice choice(globs);
  const auto tree = git_output(folder, {"ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit});
  if (!tree) return {.problem = fmt::format("this checkout lacks the commit {}; fetch it", quote(commit))};
  // "MODE TYPE OBJECT", a tab, and the path.
  for (const std::string& record : split(*tree, '\0')) {
    const size_t tab = record.find('\t');
    if (tab == std::string::npos) continue;
    const std::string path = record.substr(tab + 1);
    const Names words = split(record.substr(0, tab), ' ');
    const Fit least = words.at(1) == "commit" ? Fit::above : Fit::inside;
    if (words[0] == "120000") {
      if (choice.takes_link(path))
        choice.add_link(path, git_output(folder, {"cat-file", "blob", words.at(2)}).value_or("/"));
    } else if (choice.fit(path) >= least) {
      choice.add(path, record.substr(0, tab), least);
    }
  }
  return choice.take();
}

Seen as_seen(const NamedFiles& files, const std::vector<std::string>& globs) {
  Seen seen{.problem = files.problem, .unmatched = files.unmatched};
  Sha256 all;
  for (const auto& [path, digest] : files.digests) {
    const std::string line = path + '\0' + digest + '\0';
    all.add(line);
    // Two names that are not text may show alike.
    if (files.digests.size() <= kMostFilesNamed) seen.parts[display_text(path)] += sha256_hex(line);
  }
  if (files.digests.size() > kMostFilesNamed) seen.parts["the files of " + join(globs, " ")] = all.hex();
  return seen;
}

}  // namespace weft::client::reuse
