#include "dashboards/reports/changes.hpp"

#include <algorithm>
#include <catch2/catch.hpp>
#include <random>

#include "dashboards/reports/shifts.hpp"

using namespace weft;

namespace {

using Places = std::vector<size_t>;

Places shifts_in(const std::vector<double>& seconds) {
  Places places;
  for (const auto& shift : reports::find_shifts(seconds)) places.push_back(shift.index);
  return places;
}

// Builds new commits, named c0, c1 and so on.
struct BuiltCommits {
  std::vector<reports::Timing> timings;

  void build(int commits, double seconds, const std::string& branch = "main") {
    for (int i = 0; i < commits; ++i) {
      const int64_t order = std::ssize(timings);
      timings.push_back({.job = order,
                         .commit = "c" + std::to_string(order),
                         .branch = branch,
                         .order = order,
                         .seconds = seconds * (1 + 0.01 * static_cast<double>(order % 3))});
    }
  }

  std::vector<std::string> changes() const {
    const reports::JobChanges changes(timings);
    std::vector<std::string> found;
    for (const auto& change : changes.all()) found.push_back(change.line + " " + change.first.commit);
    return found;
  }
};

}  // namespace

TEST_CASE("of up to four steps under 5% noise, 95% are found within one commit") {
  const double largest_step = GENERATE(1.2, 2.0);
  std::mt19937 random(1);
  std::normal_distribution<double> noise(1, 0.05);
  double steps = 0;
  double found = 0;
  double invented = 0;
  for (int series = 0; series < 400; ++series) {
    std::vector<double> seconds;
    Places truth;
    double level = 100;
    for (int left = 1 + series % 4; left >= 0; --left) {
      for (size_t commits = 5 + random() % 16; commits > 0; --commits) seconds.push_back(level * noise(random));
      if (left > 0) truth.push_back(seconds.size());
      const double step = std::uniform_real_distribution(1.2, largest_step)(random);
      level = random() % 2 == 0 ? level * step : level / step;
    }
    const Places places = shifts_in(seconds);
    const auto is_found = [&](size_t at) {
      return std::ranges::any_of(places, [&](size_t place) { return place + 1 >= at && place <= at + 1; });
    };
    const auto hits = std::ranges::count_if(truth, is_found);
    steps += truth.size();
    found += hits;
    invented += std::ssize(places) - hits;
  }
  CHECK(found / steps >= 0.95);
  CHECK(invented / steps <= 0.05);
}

TEST_CASE("noise alone gives a change in at most 5% of series") {
  const size_t length = GENERATE(8, 22, 60, 200);
  std::mt19937 random(2);
  std::normal_distribution<double> noise(100, 5);
  int changed = 0;
  for (int series = 0; series < 400; ++series) {
    std::vector<double> seconds(length);
    for (double& one : seconds) one = noise(random);
    changed += shifts_in(seconds).empty() ? 0 : 1;
  }
  CHECK(changed <= 20);
}

TEST_CASE("a change that is taken back is two changes") {
  const auto [outer, inner] = GENERATE(std::pair(2.0, 1.0), std::pair(1.0, 2.0));
  BuiltCommits built;
  built.build(8, outer);
  built.build(8, inner);
  built.build(6, outer);
  CHECK(built.changes() == std::vector<std::string>{"main c8", "main c16"});
}

TEST_CASE("old commits that are built again neither hide a change nor make one") {
  BuiltCommits built;
  built.build(8, 1);
  built.build(3, 2);
  for (const double seconds : {1, 5, 5, 5}) {
    built.timings.push_back(built.timings[2]);
    built.timings.back().seconds = seconds;
  }
  CHECK(built.changes() == std::vector<std::string>{"main c8"});
}

TEST_CASE("each branch has its own changes") {
  BuiltCommits built;
  built.build(5, 1, "");
  built.build(6, 3, "slow");
  built.build(2, 1);
  CHECK(built.changes().empty());
  built.build(4, 6, "slow");
  built.build(4, 2);
  CHECK(built.changes() == std::vector<std::string>{"slow c13", "main c17"});
}
