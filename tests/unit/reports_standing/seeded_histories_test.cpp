// Made-up projects in which the truth is known: which change brought each defect, and which tests are only flaky.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <set>

#include "dashboards/reports/standing/standing.hpp"

namespace weft::reports {
namespace {

// There are few, so that each comes back after it was fixed. 0-3 break a test, 4-6 give one message in different files,
// and 7 and 8 leave only a generic line. The first of the later ones hides all others.
constexpr int kDefects = 9;
constexpr int kTestDefects = 4;

struct Code {
  std::string commit;
  std::set<int> defects;
  std::set<int> own;  ///< those that this commit or its branch brought
  std::string branch = "main";
  int64_t pull_request = 0;
  std::string edits;
};

class Project {
 public:
  explicit Project(unsigned seed) : random_(seed), main_{new_commit()} {}

  void live_a_day() {
    if (chance(15)) release_dependency();
    if (chance(60)) {
      main_.own.clear();
      main_ = changed(main_);
    }
    attempt_run(main_);
    while (chance(55)) work_on_a_branch();
  }

  /// Failures by their truth, then by their standing.
  std::map<std::string, std::map<std::string, int>> counts;

 private:
  bool chance(unsigned percent) { return random_() % 100 < percent; }
  std::string new_commit() { return fmt::format("{:040x}", ++commits_); }

  void release_dependency() {
    ++dependency_;
    bad_dependency_ = chance(50) ? std::optional<int>(random_() % kDefects) : std::nullopt;
  }

  Code changed(Code code) {
    code.commit = new_commit();
    if (chance(60)) code.defects.clear();
    const int defect = static_cast<int>(random_() % kDefects);
    // A change that breaks what is broken anyway changes no result.
    if (chance(35) && !main_.defects.contains(defect) && defect != bad_dependency_ && !seen_on_main_.contains(defect)) {
      code.defects.insert(defect);
      code.own.insert(defect);
    }
    return code;
  }

  void work_on_a_branch() {
    Code code{main_.commit, main_.defects, {}, fmt::format("topic-{}", commits_), commits_};
    const bool is_local = chance(20);
    if (is_local || chance(20)) code.branch = "main";  // as a fork's often is
    if (is_local) code.pull_request = 0;
    do {
      code = changed(code);
      if (is_local) code.edits = std::exchange(code.commit, main_.commit);
      attempt_run(code);
    } while (chance(40));
  }

  // Returns the defects that show.
  std::set<int> play(const Code& code, Trial& trial) {
    std::set<int> defects = code.defects;
    if (bad_dependency_) defects.insert(*bad_dependency_);
    if (const auto first = defects.lower_bound(kTestDefects); first != defects.end()) {
      const bool is_vague = *first >= 7;
      trial.cause = is_vague ? Cause::unknown : Cause::compile_error;
      trial.evidence = is_vague ? "make: *** [Makefile:3: all] Error 1"
                                : fmt::format("/w/weft-{}/src/part{}.c:{}:1: error: expected ';'", random_() % 4,
                                              *first, random_() % 500);
      return {*first};
    }
    trial.cause = Cause::test_failure;
    trial.evidence = "The following tests FAILED:";
    for (const int defect : defects) trial.failed_tests.push_back(fmt::format("test_{}", defect));
    for (const char* test : {"test_race", "test_port"}) {
      if (chance(10)) trial.failed_tests.emplace_back(test);
    }
    trial.passed = trial.failed_tests.empty();
    return defects;
  }

  std::string truth_of(const Code& code, const std::set<int>& shown) const {
    if (shown.empty()) return "flake";
    for (const int defect : shown) {
      if (code.own.contains(defect) && code.defects.contains(defect) && !seen_before(code, defect)) return "regression";
      if (defect == bad_dependency_ && !seen_on_main_.contains(defect)) return "regression";
    }
    return "inherited";
  }

  bool seen_before(const Code& code, int defect) const { return &code != &main_ && seen_on_main_.contains(defect); }

  void attempt_run(const Code& code) {
    ++runs_;
    for (bool again = true; again;) {
      Trial trial{runs_, code.commit, "", code.edits, code.branch, code.pull_request};
      trial.inventory = [version = std::to_string(dependency_)] {
        return Json::array({Json::array({"conda", "numpy", version})});
      };
      const std::set<int> shown = play(code, trial);
      if (!trial.passed) {
        const Json standing = judge_standing(trial, "", past_)["standing"];
        ++counts[truth_of(code, shown)][standing.is_null() ? "none" : standing.get<std::string>()];
      }
      again = !trial.passed && chance(50);
      past_.push_back(std::move(trial));
      if (&code == &main_ && !again) seen_on_main_ = shown;
    }
  }

  std::mt19937 random_;
  int64_t commits_ = 0;
  int64_t runs_ = 0;
  int dependency_ = 0;
  std::optional<int> bad_dependency_;
  Code main_;
  std::set<int> seen_on_main_;
  Trials past_;
};

}  // namespace

TEST_CASE("in seeded histories a regression is never called flaky or broken") {
  const char* asked = std::getenv("WEFT_HISTORIES");
  std::map<std::string, std::map<std::string, int>> counts;
  for (unsigned seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 40); ++seed) {
    Project project(seed);
    for (int day = 0; day < 25; ++day) project.live_a_day();
    INFO("seed " << seed);
    REQUIRE(project.counts["regression"]["flaky"] == 0);
    REQUIRE(project.counts["regression"]["broken"] == 0);
    for (const auto& [truth, standings] : project.counts) {
      for (const auto& [standing, count] : standings) counts[truth][standing] += count;
    }
  }
  if (asked != nullptr) WARN(dump_json(counts));
  // Calling everything new would pass the above.
  CHECK(counts["regression"]["new"] > 500);
  CHECK(counts["inherited"]["broken"] > 200);
  CHECK(counts["flake"]["flaky"] > 30);
}

}  // namespace weft::reports
