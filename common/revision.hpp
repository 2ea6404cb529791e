#pragma once

#include <optional>
#include <string>

#include "common/json.hpp"

namespace weft {

/// The code in a git checkout.
struct Revision {
  std::string commit;
  std::string branch;   ///< empty where HEAD is detached
  std::string changes;  ///< a digest of the tracked files that differ from the commit; empty where none does
};

Json revision_to_json(const Revision& revision);
/// Nothing unless it has that form.
std::optional<Revision> revision_from_json(const Json& object);

}  // namespace weft
