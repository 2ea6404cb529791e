#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "common/files.hpp"

namespace weft::check {

/// What one file may unpack to, with all that is nested in it. Past that it is taken for a bomb.
class UnpackBudget {
 public:
  explicit UnpackBudget(int64_t packed_bytes);

  /// These throw InputError.
  void require(int64_t bytes) const;
  void spend(int64_t bytes);
  void count_entry();

 private:
  int64_t limit_;
  int64_t spent_ = 0;
  int64_t entries_ = 0;
};

struct Entry {
  std::string path;  ///< empty where libarchive cannot convert it
  std::string link;  ///< the target of a link, which has no bytes
  /// The next bytes, in pieces that are full until the last; then none.
  std::function<std::string_view()> read;
};

/// Whether a file is a zip, a tar or a compressed one, by its name.
bool is_named_as_archive(std::string_view name);
/// The same by its first 512 bytes.
bool starts_as_archive(std::string_view head);

/// Visits each file and link, and reads whatever `visit` leaves, so that every checksum is tested. A compressed file
/// that is no tar has one entry. Throws InputError for an archive that is cut short, corrupt or over the budget.
void read_archive(const fs::path& file, const std::string& name, UnpackBudget& budget,
                  const std::function<void(const Entry&)>& visit);

}  // namespace weft::check
