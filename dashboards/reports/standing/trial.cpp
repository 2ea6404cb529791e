#include "dashboards/reports/standing/trial.hpp"

#include "dashboards/reports/standing/changes.hpp"

namespace weft::reports {
namespace {

// A source may name a branch or a tag, which can move.
bool is_hash(const std::string& commit) {
  return commit.size() >= 7 && commit.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos;
}

}  // namespace

bool ran_alike(const Trial& earlier, const Trial& later) {
  return is_hash(earlier.built.empty() ? earlier.commit : earlier.built) && earlier.commit == later.commit &&
         earlier.built == later.built && earlier.edits == later.edits && earlier.pool == later.pool &&
         (earlier.packages == later.packages || earlier.packages.empty() || later.packages.empty()) &&
         !differ(earlier.inventory(), later.inventory());
}

std::vector<std::string> names_in(const Json& list) {
  std::vector<std::string> names;
  for (const Json& name : list) {
    if (name.is_string()) names.push_back(name);
  }
  return names;
}

}  // namespace weft::reports
