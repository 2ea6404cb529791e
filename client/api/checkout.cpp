#include "client/api/checkout.hpp"

#include <fstream>

#include "client/api/helper_program.hpp"
#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client {
namespace {

std::vector<std::string> git_records(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.emplace_back("-z");
  return split(git_output(folder, std::move(arguments)).value_or(""), '\0');
}

// What is in the work tree, so that staging a change does not alter it.
std::string content_digest(const fs::path& path) {
  std::error_code absent;
  if (fs::is_symlink(path, absent)) return "link " + fs::read_symlink(path, absent).string();
  if (fs::exists(path / ".git", absent)) {
    const Revision submodule = read_revision(path).value_or(Revision());
    return submodule.commit + submodule.changes;
  }
  return fs::is_regular_file(path, absent) ? file_digest(path) : "none";
}

std::string after_words(const std::string& record, int words) {
  size_t at = 0;
  for (int word = 0; word < words; ++word) at = record.find(' ', at) + 1;
  return record.substr(at);
}

}  // namespace

std::string file_digest(const fs::path& path) {
  Sha256 digest;
  std::ifstream file(path, std::ios::binary);
  for (std::string block(1 << 16, '\0'); file.read(block.data(), std::ssize(block)) || file.gcount() > 0;) {
    digest.add({block.data(), static_cast<size_t>(file.gcount())});
  }
  if (!file.eof()) return "";
  std::error_code absent;
  const bool executable = (fs::status(path, absent).permissions() & fs::perms::owner_exec) != fs::perms::none;
  return digest.hex() + (executable ? "x" : "");
}

// Most of a short job's time would go to asking git.
std::optional<fs::path> checkout_root(const fs::path& folder) {
  std::error_code unreadable;
  for (fs::path above = fs::weakly_canonical(folder, unreadable);; above = above.parent_path()) {
    if (fs::exists(above / ".git", unreadable)) return above;
    if (!above.has_relative_path()) return std::nullopt;
  }
}

// A daemon's agent may be another user than the owner of the folder that it was told to build.
std::optional<std::string> git_output(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {"-c", "safe.directory=" + checkout_root(folder).value_or(folder).generic_string(), "-c",
                    "core.fsmonitor=false", "--no-optional-locks", "-C", folder.string()});
  return program_output("git", arguments);
}

std::optional<Revision> read_revision(const fs::path& folder) {
  const auto root = checkout_root(folder);
  if (!root) return std::nullopt;
  Revision revision;
  std::string changes;
  for (const auto& record : git_records(*root, {"status", "--porcelain=v2", "--branch", "--no-ahead-behind",
                                                "--untracked-files=no", "--no-renames"})) {
    if (record.starts_with("# branch.oid ")) revision.commit = after_words(record, 2);
    if (record.starts_with("# branch.head ")) revision.branch = display_text(after_words(record, 2));
    // A changed file's record, and an unmerged one's.
    if (!record.starts_with("1 ") && !record.starts_with("u ")) continue;
    const std::string path = after_words(record, record[0] == '1' ? 8 : 10);
    changes += path + '\0' + content_digest(*root / path) + '\0';
  }
  if (revision.commit.empty() || revision.commit == "(initial)") return std::nullopt;
  if (revision.branch == "(detached)") revision.branch.clear();
  if (!changes.empty()) revision.changes = sha256_hex(changes);
  return revision;
}

std::set<std::string> tracked_files(const fs::path& folder) {
  if (!checkout_root(folder)) return {};
  const auto paths = git_records(folder, {"ls-files", "--recurse-submodules"});
  return {paths.begin(), paths.end()};
}

}  // namespace weft::client
