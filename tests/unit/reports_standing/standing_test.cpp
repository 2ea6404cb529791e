#include "dashboards/reports/standing/standing.hpp"

#include <catch2/catch.hpp>
#include <set>

#include "common/failed_tests.hpp"
#include "dashboards/reports/standing/changes.hpp"
#include "dashboards/reports/standing/shared_values.hpp"
#include "dashboards/reports/standing/symptoms.hpp"

namespace weft::reports {
namespace {

Trial passing(char commit, const std::string& branch = "main") {
  return {.commit = std::string(40, commit), .branch = branch, .passed = true};
}

Trial failing(char commit, const std::vector<std::string>& tests, const std::string& branch = "main") {
  return {.commit = std::string(40, commit), .branch = branch, .cause = Cause::test_failure, .failed_tests = tests};
}

Trial with_numpy(Trial trial, const char* version) {
  trial.inventory = [version] { return Json::array({Json::array({"pip", "numpy", version})}); };
  return trial;
}

// Of the last trial. Each is a run of its own.
Json verdict_on(Trials trials, const std::string& base = "") {
  for (size_t at = 0; at < trials.size(); ++at) trials[at].run = static_cast<int64_t>(at) + 1;
  const Trial last = trials.back();
  trials.pop_back();
  return judge_standing(last, base, trials);
}

Json standing_of(const Trials& trials, const std::string& base = "") { return verdict_on(trials, base)["standing"]; }

bool are_one_failure(const std::string& first, const std::string& second) {
  const auto symptoms = symptoms_of({.cause = Cause::compile_error, .evidence = first});
  return !symptoms.empty() && symptoms == symptoms_of({.cause = Cause::compile_error, .evidence = second});
}

Json conda_list(const std::vector<std::pair<std::string, std::string>>& packages) {
  Json list = Json::array();
  for (const auto& [name, version] : packages) list.push_back(Json::array({"conda", name, version}));
  return list;
}

}  // namespace

TEST_CASE("a failure is judged by its base branch") {
  CHECK(verdict_on({failing('a', {"t"})}) == no_standing());
  CHECK(standing_of({passing('a'), failing('b', {"t"}, "topic")}) == "new");
  CHECK(standing_of({failing('a', {"t", "u"}), failing('b', {"t"}, "topic")}) == "broken");
  CHECK(standing_of({failing('a', {"t"}), failing('b', {"t", "u"}, "topic")}) == "new");
  CHECK(standing_of({failing('a', {"t"}), passing('c'), failing('b', {"t"}, "topic")}) == "new");
  CHECK(standing_of({passing('a'), failing('b', {"t"}, "other"), failing('c', {"t"}, "topic")}) == "new");

  const Trials on_release{passing('a'), failing('b', {"t"}, "1.x"), failing('c', {"t"}, "topic")};
  CHECK(standing_of(on_release, "1.x") == "broken");
  CHECK(standing_of(on_release, "main") == "new");
}

TEST_CASE("the commit that breaks the base branch stays to blame, and the next is not") {
  CHECK(standing_of({passing('a'), failing('b', {"t"}), failing('b', {"t"})}) == "new");
  const Json next = verdict_on({passing('a'), failing('b', {"t"}), failing('c', {"t"})});
  CHECK(next["standing"] == "broken");
  CHECK(next["last_passed"] == Json{{"run", 1}, {"commit", std::string(40, 'a')}});
}

TEST_CASE("flaky means that it came and then went, with nothing changed") {
  const Trial again = failing('b', {"t"}, "topic");
  CHECK(standing_of({failing('a', {"t"}), passing('a'), again}) == "flaky");
  CHECK(standing_of({passing('a'), failing('a', {"t"}), failing('a', {"t"})}) == "new");
  CHECK(standing_of({failing('a', {"t"}), passing('c'), again}) == "new");
  CHECK(standing_of({with_numpy(failing('a', {"t"}), "2.0"), with_numpy(passing('a'), "2.1"), again}) == "new");

  Trial other = passing('a');
  SECTION("another pool") { other.pool = "larger"; }
  SECTION("local changes") { other.edits = "digest"; }
  SECTION("another merge commit") { other.built = std::string(40, 'f'); }
  CHECK(standing_of({failing('a', {"t"}), other, passing('c'), again}) == "new");
}

TEST_CASE("a flake that stays longer than it ever did is no longer one") {
  const Trial again = failing('b', {"t"}, "topic");
  CHECK(standing_of({failing('a', {"t"}), passing('a'), again, again}) == "new");
  CHECK(standing_of({failing('a', {"t"}), failing('a', {"t"}), passing('a'), again, again}) == "flaky");
  CHECK(standing_of({failing('a', {"t"}), passing('a'), failing('c', {"t"}), failing('d', {"t"}), again}) == "broken");
}

TEST_CASE("evidence is the same but for places, times and folders") {
  CHECK(are_one_failure("/w/weft-0/source/a.c:3:1: error: no", "/other/weft-1/source/a.c:14:9: error: no"));
  CHECK(are_one_failure(R"(D:\a\1\src\a.c(3,1): error C2065: 'x')", R"(C:\b\src\a.c(30): error C2065: 'x')"));
  CHECK(are_one_failure("12:00:01 process 41234 died at 0x7ffe after 2m3s",
                        "13:30:59 process 5521 died at 0x1 after 9s"));
  CHECK(are_one_failure("/tmp/ccAb3dEf.o: undefined reference to `f'", "/tmp/ccZyXwVu.o: undefined reference to `f'"));

  CHECK_FALSE(are_one_failure("src/a.c:3:1: error: expected ';'", "src/b.c:3:1: error: expected ';'"));
  CHECK_FALSE(are_one_failure("/w/x/util.c:3:1: error: no", "/w/y/util.c:3:1: error: no"));
  CHECK_FALSE(are_one_failure("undefined reference to `f1'", "undefined reference to `f2'"));
  CHECK_FALSE(are_one_failure("a.c(3): error C2065: x", "a.c(3): error C2066: x"));
  CHECK_FALSE(are_one_failure("expected 1, got 2", "expected 1, got 3"));
  for (const char* generic : {"", "exit code 1 and no output", "ninja: build stopped: subcommand failed."})
    CHECK_FALSE(are_one_failure(generic, generic));
}

TEST_CASE("one more failure among hundreds is noticed") {
  std::set<std::string> names;
  for (int number = 0; number < 300; ++number) names.insert("test" + std::to_string(number));
  const auto listed = [&] {
    Json details;
    add_failed_tests(details, names);
    return names_in(details["failed_tests"]);
  };
  const Trial base = failing('a', listed());
  CHECK(base.failed_tests.size() == 101);
  CHECK(standing_of({base, failing('b', listed(), "topic")}) == "broken");
  names.erase("test99");
  names.insert("zebra");
  CHECK(standing_of({base, failing('b', listed(), "topic")}) == "new");
}

TEST_CASE("a failure that needs one system and either of two Pythons names all three") {
  std::vector<Values> rows;
  for (const char* system : {"win", "linux"}) {
    for (const char* python : {"3.13", "3.12", "3.11"}) rows.push_back({{"os", system}, {"python", python}});
  }
  const auto choice = [&](const std::set<size_t>& failing) {
    std::vector<const Values*> failed;
    std::vector<const Values*> passed;
    for (size_t at = 0; at < rows.size(); ++at) (failing.contains(at) ? failed : passed).push_back(&rows[at]);
    return telling_choice(failed, passed);
  };
  CHECK(choice({0, 1}) == Values{{"os", "win"}, {"python", "3.12"}, {"python", "3.13"}});
  CHECK(choice({0, 1, 3, 4}) == Values{{"python", "3.12"}, {"python", "3.13"}});
  CHECK(choice({0, 4}).empty());
}

TEST_CASE("changes come by weight, and what a failed job never reached has not gone") {
  const Json passed = conda_list({{"a", "1 h_0"}, {"b", "1 h_0"}, {"c", "1 h_0"}, {"d", "1 h_0"}, {"pytest", "8 h_0"}});
  const Json failed = conda_list({{"a", "1 h_1"}, {"aa", "3 h_0"}, {"c", "1 h_0"}, {"d", "2 i_0"}});
  CHECK(changes_text({{"changes", changes_between(passed, failed)}}, 9) ==
        "d 1 -> 2; aa 3 (new); b 1 (gone); a 1 h_0 -> 1 h_1");
  CHECK(changes_between(Json(), failed).empty());
  CHECK(changes_between(passed, Json::parse(R"([3, ["conda"], {"a": 1}, ["conda", "a", null]])")).empty());

  const Json twice = conda_list({{"python", "3.12 h_0"}, {"python", "3.9 h_0"}});
  CHECK(changes_between(twice, conda_list({{"python", "3.12 h_0"}})).empty());
  CHECK(changes_text({{"changes", changes_between(twice, conda_list({{"python", "3.13 h_0"}, {"python", "3.9 h_0"}}))}},
                     9) == "python 3.12 -> 3.13");
}

}  // namespace weft::reports
