#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/error.hpp"
#include "common/json.hpp"

namespace weft {

using Globs = std::vector<std::string>;
/// 2.17 as {2, 17}, so that versions compare by their numbers.
using DottedVersion = std::vector<int64_t>;

std::optional<DottedVersion> parse_dotted_version(std::string_view text);

/// How much larger a file may be than on the base branch.
struct Growth {
  double share = 0;
  int64_t bytes = 0;
  std::string text;  ///< as it was written
};

/// What `check` in a task, or the options of `weft check`, ask of files. A rule that is unset is not applied.
struct CheckRules {
  std::optional<Globs> libraries;
  Globs copies;
  std::optional<Globs> forbid;
  std::optional<DottedVersion> glibc;
  std::optional<std::set<int>> cuda;  ///< compute capabilities, as 86
  std::optional<int64_t> size;
  std::optional<Growth> growth;
  std::optional<Globs> names;

  /// Throws InputError at `place` for texts that this key does not take.
  void set(const std::string& key, const std::vector<std::string>& texts, const Place& place = {});
};

/// The keys of `set`.
const std::vector<std::string>& check_rule_keys();

/// From Work::check, which has the texts of each key.
CheckRules check_rules_from_json(const Json& object);

/// As package indexes compare names: whatever the case, and with `-`, `_` and `.` alike only where `python` is set.
bool is_listed_package(const Globs& names, std::string_view name, bool python);

}  // namespace weft
