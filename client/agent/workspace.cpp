#include "client/agent/workspace.hpp"

#include <fmt/format.h>

#include <fstream>

#include "common/crypto.hpp"
#include "common/text.hpp"

namespace weft::client::agent {
namespace {

void make_writable(const fs::path& path) {
  std::error_code ignored;
  const auto status = fs::symlink_status(path, ignored);
  // Windows does not remove a read-only file. Elsewhere a file may be a hard link into a cache, and must stay as it is.
  const bool in_the_way =
      fs::is_directory(status) || (fs::path::preferred_separator != '/' && fs::is_regular_file(status));
  if (!in_the_way) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(path, ignored); entry != fs::directory_iterator(); entry.increment(ignored)) {
    make_writable(entry->path());
  }
}

}  // namespace

Workspace::Workspace(const fs::path& parent, const std::string& session_key) {
  const fs::path folder = fs::absolute(parent);
  std::error_code error;
  made_parent_ = fs::create_directories(folder, error);
  for (int number = 0; !made_ && (!error || error == std::errc::file_exists); ++number) {
    root_ = folder / fmt::format("weft-{}", number);
    made_ = fs::create_directory(root_, error);
  }
  if (!made_) {
    root_ = folder / ("weft-" + random_hex(4));
    return;
  }
  fs::permissions(root_, fs::perms::owner_all, error);
  const std::ofstream mark(root_ / ("session-" + url_encode(session_key)));
}

Workspace::~Workspace() {
  if (made_) remove_tree(root_);
  std::error_code still_used;
  if (made_parent_) fs::remove(root_.parent_path(), still_used);
}

fs::path Workspace::folder(const std::string& name) {
  if (!made_) {
    made_parent_ = fs::create_directories(root_.parent_path()) || made_parent_;
    if (!fs::create_directory(root_)) throw std::runtime_error(root_.string() + " belongs to another agent");
    made_ = true;
    fs::permissions(root_, fs::perms::owner_all);
  }
  fs::path path = root_ / name;
  fs::create_directories(path);
  return path;
}

fs::path unused_path(const fs::path& folder, const std::string& name) {
  std::error_code unknown;
  fs::path path = folder / name;
  for (int number = 2; fs::exists(fs::symlink_status(path, unknown)); ++number)
    path = folder / fmt::format("{}-{}", name, number);
  return path;
}

void remove_tree(const fs::path& path) {
  std::error_code error;
  if (fs::remove(path, error) || !error) return;
  fs::remove_all(path, error);
  if (!error) return;
  make_writable(path);
  fs::remove_all(path, error);
}

}  // namespace weft::client::agent
