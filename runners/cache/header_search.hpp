#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runners/launcher/command_line.hpp"

namespace weft::cache {

/// Every place where a compile may have looked for a header, worked out from its files. It errs towards too many.
/// The texts that it is given must outlast it.
class HeaderSearch {
 public:
  explicit HeaderSearch(const launcher::Words& search_folders);
  void add_file(std::string_view file, const launcher::Words& header_names);

  const std::set<std::string>& folders() const { return folders_; }
  /// The names looked for that begin with this entry of a folder.
  std::span<const std::string_view> names_through(std::string_view entry) const;
  /// Those that no folder's entries lead to, such as ../a.h.
  const std::set<std::string>& other_paths() const { return other_paths_; }

 private:
  void add_name(std::string_view name);

  const launcher::Words& search_folders_;
  std::set<std::string> folders_;
  std::unordered_map<std::string_view, std::vector<std::string_view>> names_by_first_part_;
  std::unordered_set<std::string_view> names_;
  std::set<std::string> other_paths_;
};

}  // namespace weft::cache
