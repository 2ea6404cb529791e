#include "daemon/import/job_names.hpp"

#include <catch2/catch.hpp>

#include "daemon/github/approvals.hpp"

namespace weft::daemon {

TEST_CASE("matrix values are read from job names") {
  const auto [name, task, matrix] = GENERATE(table<std::string, std::string, Values>({
      {"lint", "lint", {}},
      {"wheel (linux-64, 3.10, 12.9)", "wheel", {{"platform", "linux-64"}, {"python", "3.10"}, {"cuda", "12.9"}}},
      {"test (ubuntu-24.04-arm, cp312, cu129, novec)",
       "test",
       {{"os", "ubuntu-24.04-arm"}, {"python", "3.12"}, {"cuda", "12.9"}, {"value4", "novec"}}},
      {"build (win-64) / test (gpu=h100, 3.13t)",
       "build-test",
       {{"platform", "win-64"}, {"gpu", "h100"}, {"python", "3.13t"}}},
      {"test (3.11, 3.12)", "test", {{"python", "3.11"}, {"value2", "3.12"}}},
      {"long (osx-arm64, some very long val...", "long", {{"platform", "osx-arm64"}}},
      {"long (osx-arm64, 3.12, ...", "long", {{"platform", "osx-arm64"}, {"python", "3.12"}}},
      {"long (win-64, 3.1... / test (cp312)", "long-test", {{"platform", "win-64"}, {"python", "3.12"}}},
      {"long (onl...", "long", {}},
      {"linux_64_python3.1...", "python", {{"platform", "linux-64"}}},
      {"linux_64_cuda_compiler_version12.9python3.10.____cpythonsuffix-novec",
       "suffix-novec",
       {{"platform", "linux-64"}, {"cuda", "12.9"}, {"python", "3.10"}}},
      {"Build py3.12, CUDA 13.0.1", "Build", {{"cuda", "13.0.1"}, {"python", "3.12"}}},
      {"release 3.12", "release-3.12", {}},
  }));
  CAPTURE(name);
  const NamedJob job = read_job_name(name, {});
  CHECK(job.task == task);
  CHECK(job.matrix == matrix);
}

TEST_CASE("given axes name the positions, and a name is safe as a path") {
  CHECK(read_job_name("wheel (3.10, on, x)", {"numpy", "lto"}).matrix ==
        Values{{"numpy", "3.10"}, {"lto", "on"}, {"value3", "x"}});
  CHECK(read_job_name("../a/b \xff(c)", {}).name == "a-b-c");
  CHECK(read_job_name("\xe2\x9c\x85", {}).name == "job");
}

TEST_CASE("only a line of its own approves a commit") {
  using Commits = std::vector<std::string>;
  CHECK(approved_commits("Thanks!\r\n/ok to test ABCDEF1\r\n") == Commits{"abcdef1"});
  for (const char* comment :
       {"/ok to test", "/ok to test abc", "> /ok to test abcdef1", "say /ok to test abcdef1",
        "```\n/ok to test abcdef1\n```", "    /ok to test abcdef1", "/ok to test abcdef1 later"}) {
    CHECK(approved_commits(comment).empty());
  }
}

}  // namespace weft::daemon
