#include <catch2/catch.hpp>
#include <map>
#include <random>
#include <vector>

#include "runners/cache/admission.hpp"

namespace weft::cache {
namespace {

constexpr double kCap = 6 * 3600;
constexpr double kGrace = 120;
// Every leg pays these again: the checkout and configuring, and each fetch.
constexpr double kSetUp = 180;
constexpr double kFetch = 0.05;

// Seconds, from the ninja log of a real C++ and CUDA build: every third step by length. The test scales them up.
const std::vector<double> kRecorded = {119.6, 62.0, 12.0, 7.5, 6.4, 5.9, 5.3, 4.5, 3.9, 3.3, 3.1, 2.8,
                                       2.6,   2.2,  2.0,  1.6, 1.4, 1.4, 1.1, 0.9, 0.9, 0.8, 0.7, 0.5};

// A build tool that keeps four commands for each core waiting at the admission. Gives the core time of finished
// compiles.
double run_leg(std::map<Admission::Id, double>& left, size_t fetched, int cores, bool has_record) {
  Admission admission(cores, int64_t{1} << 40);
  std::map<Admission::Id, std::optional<double>> ends;
  Admission::Id next = 0;
  double now = kSetUp + (static_cast<double>(fetched) * kFetch / cores);
  double kept = 0;
  while (true) {
    for (auto file = left.lower_bound(next); file != left.end() && std::ssize(ends) < 4L * cores; ++file) {
      admission.ask(file->first, 0, has_record ? file->second : 0);
      ends[file->first] = std::nullopt;
      next = file->first + 1;
    }
    for (auto& [id, end] : ends) {
      if (!end && admission.is_admitted(id)) end = now + left[id];
    }
    const auto first =
        std::ranges::min_element(ends, {}, [](const auto& entry) { return entry.second.value_or(kCap); });
    if (first == ends.end() || first->second.value_or(kCap) > kCap - kGrace) return kept;
    now = first->second.value_or(kCap);
    kept += left.extract(first->first).mapped();
    admission.leave(first->first);
    ends.erase(first);
  }
}

TEST_CASE("legs keep the work of 95% of a six-hour session, where no file takes over ten minutes") {
  const int cores = GENERATE(2, 4, 16);
  const bool has_record = GENERATE(false, true);
  std::mt19937 random(cores);
  std::map<Admission::Id, double> left;
  for (double total = 0; total < 3 * kCap * cores;) {
    const double seconds = kRecorded[random() % kRecorded.size()] * 600 / kRecorded.front();
    left.emplace(std::ssize(left), seconds);
    total += seconds;
  }

  const size_t files = left.size();
  for (int leg = 1; leg <= 3; ++leg) {
    CAPTURE(cores, has_record, leg);
    CHECK(run_leg(left, files - left.size(), cores, has_record) / cores / kCap >= 0.95);
  }
  run_leg(left, files - left.size(), cores, has_record);
  CHECK(left.empty());
}

}  // namespace
}  // namespace weft::cache
