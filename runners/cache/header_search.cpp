#include "runners/cache/header_search.hpp"

#include <fmt/format.h>

namespace weft::cache {
namespace {

// System headers name many a file that is no header, such as /etc/hosts.
bool is_named_like_a_header(std::string_view name) {
  const std::string extension = fs::path(name).extension().string();
  return launcher::is_one_of(extension, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc"});
}

}  // namespace

HeaderSearch::HeaderSearch(const launcher::Words& search_folders)
    : search_folders_(search_folders), folders_(search_folders.begin(), search_folders.end()) {
  folders_.insert("/usr/local/include");
}

void HeaderSearch::add_name(std::string_view name) {
  if (names_.insert(name).second) names_by_first_part_[name.substr(0, name.find('/'))].push_back(name);
}

void HeaderSearch::add_file(std::string_view file, const launcher::Words& header_names) {
  const size_t last_slash = file.rfind('/');
  const std::string_view folder = last_slash == std::string_view::npos ? "." : file.substr(0, last_slash);
  folders_.emplace(folder);
  // A macro or an option may have named it, so each ending of its path counts: a/b/c.h, b/c.h and c.h.
  add_name(file);
  for (size_t at = 0; (at = file.find('/', at)) != std::string_view::npos;) add_name(file.substr(++at));

  for (const std::string& name : header_names) {
    if (name.starts_with("./") || name.starts_with("../")) {
      other_paths_.insert(fmt::format("{}/{}", folder, name));
      for (const auto& searched : search_folders_) other_paths_.insert(fmt::format("{}/{}", searched, name));
    } else if (!name.starts_with('/')) {
      add_name(name);
    } else if (is_named_like_a_header(name)) {
      other_paths_.insert(name);
    }
  }
}

std::span<const std::string_view> HeaderSearch::names_through(std::string_view entry) const {
  const auto found = names_by_first_part_.find(entry);
  if (found == names_by_first_part_.end()) return {};
  return found->second;
}

}  // namespace weft::cache
