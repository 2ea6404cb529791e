#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/work.hpp"

namespace weft {

/// The parts of a job's key for `reuse`, each by a name that a person can read, with its digest.
using KeyParts = std::map<std::string, std::string>;

/// The parts that only a machine with the source can tell: the files of `paths`, and the image. A submitter says what
/// it saw, which finds an earlier result. An agent says what its job had, and the result is kept under that.
struct Seen {
  KeyParts parts;
  std::string problem;                 ///< why they are not known
  std::vector<std::string> unmatched;  ///< globs of `paths`
};

Json seen_to_json(const Seen& seen);
/// Anything of another form has a problem.
Seen seen_from_json(const Json& object);

/// The same for all works of which the same must be seen. Empty where nothing must.
std::string what_to_see(const Work& work);

}  // namespace weft
