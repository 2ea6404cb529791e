#pragma once

#include <deque>
#include <map>
#include <optional>

#include "common/work.hpp"
#include "dashboards/reports/standing/trial.hpp"

namespace weft::reports {

/// How many attempts of a job its tests are followed through.
constexpr size_t kTestHistoryLength = 20;

struct TestedJob {
  int64_t id = 0;
  std::string name;
  std::string task;
  Values matrix;
};

/// The tests of one run across its jobs, each with its past in each job.
class TestHistory {
 public:
  /// Only tests with `part` in their names, in any case.
  explicit TestHistory(std::string_view part = "");

  /// The last of `trials` is the job's own.
  void add(TestedJob job, const Trials& trials);

  /// {counts, failed, flaky, slow}, as GET /runs/ID/tests describes it. Each list has at most `most`.
  Json report(size_t most) const;

 private:
  /// One test in one job.
  struct Course {
    const TestedJob* job = nullptr;
    std::string marks;  ///< for each trial: p, f, s, or - where it is not known
    std::optional<double> seconds;
    std::optional<double> usual_seconds;
    int flakes = 0;  ///< failures that a pass of the same code followed

    bool has_failed() const { return marks.ends_with('f'); }
  };
  using Courses = std::vector<Course>;

  Json only_for(const Courses& courses) const;
  Json view(const std::string& name, const Courses& courses) const;

  std::string part_;
  std::deque<TestedJob> jobs_;
  /// Jobs that passed and wrote no report, so that all their tests count as passed.
  std::vector<const TestedJob*> passed_in_silence_;
  std::map<std::string, Courses> tests_;
};

/// The names of the tests that failed: by the attempt's reports, or else by its log.
std::vector<std::string> failed_tests_of(const Trial& trial);

}  // namespace weft::reports
