#include "dashboards/reports/standing/test_history.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <tuple>
#include <unordered_map>

#include "common/failed_tests.hpp"
#include "common/text.hpp"
#include "dashboards/reports/standing/packed_tests.hpp"
#include "dashboards/reports/standing/shared_values.hpp"
#include "dashboards/reports/statistics.hpp"

namespace weft::reports {
namespace {

constexpr size_t kMostJobsOfTest = 20;

struct Sightings {
  std::string marks;
  std::vector<double> earlier_seconds;
  std::optional<double> seconds;
};

// A log and a report may name one test differently, so the log counts only where the reports show no failure.
std::vector<PackedTest> results_of(const Trial& trial) {
  std::vector<PackedTest> results = unpack_tests(trial.tests);
  if (trial.passed || std::ranges::count(results, 'f', &PackedTest::mark) > 0) return results;
  for (const std::string& name : trial.failed_tests) {
    if (!stands_for_more_tests(name)) results.push_back({name, 'f', -1});
  }
  return results;
}

std::unordered_map<std::string_view, Sightings> sightings_in(std::span<const Trial> trials) {
  std::string unseen;
  for (const Trial& trial : trials) unseen += trial.passed && trial.tests.empty() ? 'p' : '-';
  std::unordered_map<std::string_view, Sightings> tests;
  for (size_t at = 0; at < trials.size(); ++at) {
    for (const PackedTest& result : results_of(trials[at])) {
      Sightings& test = tests[result.name];
      if (test.marks.empty()) test.marks = unseen;
      if (test.marks[at] != 'f') test.marks[at] = result.mark;
      if (result.seconds < 0 || result.mark == 's') continue;
      if (at + 1 == trials.size()) {
        test.seconds = result.seconds;
      } else if (result.mark == 'p') {
        test.earlier_seconds.push_back(result.seconds);
      }
    }
  }
  return tests;
}

class FlakeCounter {
 public:
  explicit FlakeCounter(std::span<const Trial> trials) : trials_(trials) {}

  int count(const std::string& marks) {
    int flakes = 0;
    for (size_t failed = marks.find('f'); failed != std::string::npos; failed = marks.find('f', failed + 1)) {
      for (size_t later = failed + 1; later < marks.size(); ++later) {
        // A quick test may have been left out of a long list.
        const bool passed = marks[later] == 'p' || (marks[later] == '-' && trials_[later].passed);
        if (!passed || !are_alike(failed, later)) continue;
        ++flakes;
        break;
      }
    }
    return flakes;
  }

 private:
  bool are_alike(size_t earlier, size_t later) {
    const auto [found, added] = alike_.try_emplace({earlier, later}, false);
    if (added) found->second = ran_alike(trials_[earlier], trials_[later]);
    return found->second;
  }

  std::span<const Trial> trials_;
  std::map<std::pair<size_t, size_t>, bool> alike_;
};

Json state_of_mark(char mark) {
  if (mark == '-') return nullptr;
  if (mark == 's') return "skipped";
  return mark == 'p' ? "passed" : "failed";
}

}  // namespace

TestHistory::TestHistory(std::string_view part) : part_(lower(part)) {}

void TestHistory::add(TestedJob job, const Trials& trials) {
  const auto recent = std::span(trials).last(std::min(trials.size(), kTestHistoryLength));
  const TestedJob& added = jobs_.emplace_back(std::move(job));
  if (recent.back().passed && recent.back().tests.empty()) passed_in_silence_.push_back(&added);
  FlakeCounter flakes(recent);
  for (const auto& [name, seen] : sightings_in(recent)) {
    if (!part_.empty() && lower(name).find(part_) == std::string::npos) continue;
    Course course{&added, seen.marks, seen.seconds, std::nullopt, flakes.count(seen.marks)};
    if (course.marks.ends_with('-') && course.flakes == 0) continue;
    if (!seen.earlier_seconds.empty()) course.usual_seconds = median(seen.earlier_seconds);
    tests_[std::string(name)].push_back(std::move(course));
  }
}

// By this run's failures where it has any, and else by the flakes.
Json TestHistory::only_for(const Courses& courses) const {
  const bool fails_now = std::ranges::any_of(courses, &Course::has_failed);
  std::vector<const Values*> failed;
  std::vector<const Values*> passed;
  std::set<std::string> tasks;
  std::set<const TestedJob*> listed;
  for (const Course& course : courses) {
    listed.insert(course.job);
    if (fails_now ? course.has_failed() : course.flakes > 0) {
      failed.push_back(&course.job->matrix);
      tasks.insert(course.job->task);
    } else if (course.marks.ends_with('p')) {
      passed.push_back(&course.job->matrix);
    }
  }
  for (const TestedJob* job : passed_in_silence_) {
    if (tasks.contains(job->task) && !listed.contains(job)) passed.push_back(&job->matrix);
  }
  Json only;
  for (const auto& [axis, value] : telling_choice(failed, passed)) only[axis].push_back(value);
  return only;
}

Json TestHistory::view(const std::string& name, const Courses& courses) const {
  const Course& slowest = *std::ranges::max_element(courses, {}, &Course::seconds);
  std::vector<const Course*> ranked;
  int flakes = 0;
  for (const Course& course : courses) {
    ranked.push_back(&course);
    flakes += course.flakes;
  }
  std::ranges::sort(ranked, {}, [](const Course* course) {
    return std::tuple(!course->has_failed(), -course->flakes, -course->seconds.value_or(0), course->job->id);
  });
  Json jobs = Json::array();
  for (const Course* course : std::span(ranked).first(std::min(ranked.size(), kMostJobsOfTest))) {
    jobs.push_back({{"id", course->job->id},
                    {"name", course->job->name},
                    {"matrix", values_to_json(course->job->matrix)},
                    {"state", state_of_mark(course->marks.back())},
                    {"seconds", or_null(course->seconds)},
                    {"usual_seconds", or_null(course->usual_seconds)},
                    {"flakes", course->flakes},
                    {"history", course->marks}});
  }
  return {{"name", name},
          {"job_count", courses.size()},
          {"failed_jobs", std::ranges::count_if(courses, &Course::has_failed)},
          {"flakes", flakes},
          {"only", only_for(courses)},
          {"seconds", or_null(slowest.seconds)},
          {"usual_seconds", or_null(slowest.usual_seconds)},
          {"jobs", jobs}};
}

Json TestHistory::report(size_t most) const {
  Json report{{"counts", {{"tests", tests_.size()}}}};
  const auto add_list = [&](const char* title, const auto& weigh) {
    std::vector<std::pair<double, std::string_view>> ranked;
    for (const auto& [name, courses] : tests_) {
      if (const std::optional<double> weight = weigh(courses)) ranked.emplace_back(-*weight, name);
    }
    std::ranges::sort(ranked);
    report[title] = Json::array();
    for (const auto& [weight, name] : std::span(ranked).first(std::min(ranked.size(), most)))
      report[title].push_back(view(std::string(name), tests_.at(std::string(name))));
    return ranked.size();
  };
  const auto count_of = [](auto has) {
    return [has](const Courses& courses) {
      const auto count = std::ranges::count_if(courses, has);
      return count > 0 ? std::optional<double>(count) : std::nullopt;
    };
  };
  const size_t failed = add_list("failed", count_of(&Course::has_failed));
  const size_t flaky = add_list("flaky", count_of([](const Course& course) { return course.flakes > 0; }));
  add_list("slow", [](const Courses& courses) { return std::ranges::max(courses, {}, &Course::seconds).seconds; });
  report["counts"].update(Json{{"failed", failed}, {"flaky", flaky}});
  return report;
}

std::vector<std::string> failed_tests_of(const Trial& trial) {
  std::vector<std::string> names;
  for (const PackedTest& result : results_of(trial)) {
    if (result.mark == 'f') names.emplace_back(result.name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace weft::reports
