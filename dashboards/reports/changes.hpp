#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace weft::reports {

/// Changes are looked for in this many of a job's newest clean attempts, whatever a view shows, so that all agree.
constexpr size_t kTimingsSearched = 200;

/// A clean attempt of one job.
struct Timing {
  int64_t run = 0;
  int64_t job = 0;
  int attempt = 1;
  std::string commit;  ///< empty where it is not known
  std::string branch;
  int64_t pull_request = 0;
  int64_t order = 0;  ///< of its commit among the others, such as when that was first built
  double seconds = 0;
};

struct Change {
  Timing first;  ///< of the new level
  std::string previous_commit;
  std::string line;  ///< see `line_of`
  double before_seconds = 0;
  double after_seconds = 0;
  bool undone = false;  ///< a later change on its line took back half of it or more
};

/// The changes in one job's durations, each branch and pull request by itself, in the order of commits.
class JobChanges {
 public:
  /// In the order in which they ran.
  explicit JobChanges(const std::vector<Timing>& timings);

  const std::vector<Change>& all() const { return changes_; }
  /// "PR 12", or the branch. A run that names neither is taken to be of main or master, where there is one.
  std::string line_of(const std::string& branch, int64_t pull_request) const;
  /// That, or else the line with most attempts.
  const std::string& main_line() const { return main_line_; }

 private:
  void add_line(const std::string& name, const std::vector<Timing>& timings);

  std::string trunk_;
  std::string main_line_;
  std::vector<Change> changes_;
};

}  // namespace weft::reports
