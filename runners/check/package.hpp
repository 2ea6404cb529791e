#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/cuda/device_code.hpp"
#include "runners/check/linkage.hpp"

namespace weft::check {

/// A program, a library, an object or a fatbin.
struct Binary {
  std::string file;    ///< the package's path
  std::string member;  ///< the path inside it; empty for a loose file
  int64_t bytes = 0;
  std::string sha256;
  bool is_link = false;  ///< a loose file that is another under a second name
  std::vector<Linkage> slices;
  cuda::DeviceCode device_code;
  /// Why either could not be read.
  std::string linkage_error, device_code_error;

  std::string file_name() const;
};

struct Part {
  std::string path;
  int64_t bytes = 0;  ///< unpacked
};

/// A file that was given, or an archive that was found in a zip or tar file.
struct Package {
  enum class Kind { loose, archive, sdist, wheel, conda };

  std::string path;
  Kind kind = Kind::loose;
  std::string name;  ///< as its own metadata has it
  bool is_for_any_platform = false;
  bool is_of_other_format = false;  ///< such as a .deb: whole, for all that is known, but not to be looked into
  int64_t bytes = 0;
  int64_t unpacked_bytes = 0;
  std::vector<Part> largest_parts;  ///< largest first
  std::vector<Binary> binaries;
  std::map<std::string, std::string> links;  ///< file names, without folders: each link's and its target's
  std::string error;                         ///< why it could not be read to its end

  bool is_installable() const { return kind >= Kind::sdist; }
};

std::string to_string(Package::Kind kind);
std::string file_name_of(std::string_view path);

/// The package first, then those in it. Members that must be read out of order pass through a file in `scratch`, one
/// at a time, so memory does not grow with their size. What cannot be read is noted, and not thrown.
std::vector<Package> read_packages(const fs::path& file, const std::string& shown_path, const fs::path& scratch);

}  // namespace weft::check
