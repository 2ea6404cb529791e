#include "runners/cache/admission.hpp"

#include <catch2/catch.hpp>
#include <random>

namespace weft::cache {
namespace {

constexpr int64_t kGiB = int64_t{1} << 30;

TEST_CASE("a command that does not fit lets smaller ones pass, and starts when it is alone") {
  Admission admission(2, 10 * kGiB);
  admission.ask(1, 6 * kGiB);
  admission.ask(2, 20 * kGiB);
  admission.ask(3, kGiB);
  admission.ask(4, kGiB);
  CHECK((admission.is_admitted(1) && admission.is_admitted(3)));
  CHECK_FALSE((admission.is_admitted(2) || admission.is_admitted(4)));
  for (const int id : {1, 3, 4}) admission.leave(id);
  CHECK(admission.is_admitted(2));
}

TEST_CASE("real memory counts where there is no record, and the oldest command is never ended") {
  Admission admission(8, 10 * kGiB);
  for (const int id : {1, 2, 3}) admission.ask(id, 0);
  CHECK_FALSE(admission.observe({.memory = {{1, 5 * kGiB}, {2, kGiB}, {3, 2 * kGiB + kGiB / 2}}}));
  admission.ask(4, 0);
  CHECK_FALSE(admission.is_admitted(4));
  CHECK(admission.observe({.memory = {{1, 6 * kGiB}, {2, kGiB}, {3, 3 * kGiB}}}) == 3);
  for (const int id : {4, 3, 2}) admission.leave(id);
  CHECK_FALSE(admission.observe({.memory = {{1, 11 * kGiB}}}));
}

TEST_CASE("memory that others on the machine have taken is not free") {
  Admission admission(8, 64 * kGiB);
  admission.observe({.available = 4 * kGiB});
  admission.ask(1, 2 * kGiB);
  admission.ask(2, 2 * kGiB);
  CHECK_FALSE(admission.is_admitted(2));
  admission.observe({.memory = {{1, kGiB}}, .available = 30 * kGiB});
  CHECK(admission.is_admitted(2));
}

TEST_CASE("seeded builds stay within their cores and memory, and end") {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 chance(seed);
    const int cores = static_cast<int>(1 + chance() % 8);
    Admission admission(cores, 16 * kGiB);
    std::map<Admission::Id, int64_t> needs;
    for (int id = 1; id <= 40; ++id) admission.ask(id, needs[id] = static_cast<int64_t>(1 + chance() % 12) * kGiB);
    while (!needs.empty()) {
      std::vector<Admission::Id> running;
      int64_t memory = 0;
      for (const auto& [id, need] : needs) {
        if (!admission.is_admitted(id)) continue;
        running.push_back(id);
        memory += need;
      }
      REQUIRE((!running.empty() && std::ssize(running) <= cores && memory < 16 * kGiB));
      const auto ended = running[chance() % running.size()];
      needs.erase(ended);
      admission.leave(ended);
    }
  }
}

}  // namespace
}  // namespace weft::cache
