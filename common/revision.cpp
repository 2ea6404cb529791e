#include "common/revision.hpp"

namespace weft {

Json revision_to_json(const Revision& revision) {
  return {{"commit", revision.commit}, {"branch", revision.branch}, {"changes", revision.changes}};
}

std::optional<Revision> revision_from_json(const Json& object) {
  for (const char* key : {"commit", "branch", "changes"}) {
    if (!object.contains(key) || !object[key].is_string()) return std::nullopt;
  }
  Revision revision{object["commit"], object["branch"], object["changes"]};
  const bool is_hash = (revision.commit.size() == 40 || revision.commit.size() == 64) &&
                       revision.commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_hash ? std::optional(std::move(revision)) : std::nullopt;
}

}  // namespace weft
