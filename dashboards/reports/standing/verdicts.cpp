#include "dashboards/reports/standing/verdicts.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "dashboards/reports/standing/changes.hpp"
#include "dashboards/reports/standing/packed_tests.hpp"
#include "dashboards/reports/standing/symptoms.hpp"
#include "dashboards/reports/standing/test_history.hpp"

namespace weft::reports {
namespace {

constexpr size_t kMostChangesCompared = 200;

// With the failed tests that `other` does not have.
Json failure_view(const std::string& name, const Trial& failed, const Trial& other) {
  std::vector<std::string> tests;
  std::ranges::set_difference(failed_tests_of(failed), failed_tests_of(other), std::back_inserter(tests));
  return {{"name", name}, {"cause", to_string(failed.cause)}, {"evidence", failed.evidence}, {"tests", tests}};
}

// A test that was removed or skipped has not been mended.
Json recovery_view(const std::string& name, const Trial& failed, const Trial& passed) {
  Json view = failure_view(name, failed, passed);
  if (passed.tests.empty()) return view;
  std::set<std::string_view> passing;
  for (const PackedTest& test : unpack_tests(passed.tests)) {
    if (test.mark == 'p') passing.insert(test.name);
  }
  std::erase_if(view["tests"].get_ref<Json::array_t&>(),
                [&](const Json& test) { return !passing.contains(test.get<std::string>()); });
  return view;
}

}  // namespace

Json compare_verdicts(const std::vector<JobVerdict>& before, const std::vector<JobVerdict>& after) {
  std::map<std::string, const Trial*> earlier;
  for (const auto& [name, trial] : before) earlier[name] = &trial;
  const Trial absent{.passed = true};
  Json lists;
  for (const char* name : {"newly_failing", "newly_passing", "still_failing", "changes"}) lists[name] = Json::array();
  Json& changes = lists["changes"];
  for (const auto& [name, now] : after) {
    const Trial& then = earlier.contains(name) ? *earlier[name] : absent;
    if (now.passed && !then.passed) lists["newly_passing"].push_back(recovery_view(name, then, now));
    if (now.passed) continue;
    if (!then.passed && std::ranges::includes(symptoms_of(then), symptoms_of(now))) {
      lists["still_failing"].push_back(failure_view(name, now, absent));
      continue;
    }
    lists["newly_failing"].push_back(failure_view(name, now, then));
    for (Json& change : changes_between(then.inventory(), now.inventory())) {
      if (changes.size() < kMostChangesCompared && std::find(changes.begin(), changes.end(), change) == changes.end())
        changes.push_back(std::move(change));
    }
  }
  return lists;
}

}  // namespace weft::reports
