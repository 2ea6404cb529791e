#include <catch2/catch.hpp>
#include <random>

#include "client/costs/ninja_log.hpp"
#include "client/costs/test_times.hpp"
#include "dashboards/reports/cost_report.hpp"

using namespace weft;
using Catch::Contains;

namespace {

const std::string kTwoBuilds =
    "# ninja log v7\n0\t900\t1\ta.o\taa\n0\t2000\t1\tgen.h\tbb\n0\t2000\t1\tgen.c\tbb\n2000\t5000\t1\tapp\tcc\n"
    "0\t700\t1\ta.o\taa\n700\t1000\t1\tapp\tcc\n";
const std::string kJunit =
    R"(<?xml version="1.0"?><testsuites><testsuite><testcase classname="S" name="a &lt; b" time="1,234.5"/>)"
    R"(<testcase classname="S" name="bad" time="0.5"><failure><![CDATA[<x>]]></failure></testcase>)"
    R"(<testcase name="off"><skipped/></testcase></testsuite></testsuites>)";

std::vector<Edge> ninja_edges(const std::string& text, client::Builds builds = client::Builds::all) {
  return client::parse_ninja_log(text, {"log", "", Time(Duration(100'000))}, builds);
}

}  // namespace

TEST_CASE("a ninja log gives each command once, as it last ran") {
  const auto edges = ninja_edges(kTwoBuilds);
  REQUIRE(edges.size() == 3);
  CHECK(edges[0].output == "gen.h");
  CHECK(edges[1].seconds == 0.7);
  CHECK(edges[2].ended_at() == Time(Duration(100'000)));
  CHECK(ninja_edges(kTwoBuilds, client::Builds::last).size() == 2);
}

TEST_CASE("a bad ninja log is refused with its line") {
  CHECK_THROWS_WITH(ninja_edges("# ninja log v4\n"), Contains("log:1") && Contains("v5 to v7"));
  CHECK_THROWS_WITH(ninja_edges("# ninja log v5\n1\t2\t3\ta.o\tff\n5\t9"), Contains("log:3"));
  CHECK_THROWS_WITH(ninja_edges("# ninja log v5\n9\t2\t3\ta.o\tff\n"), Contains("log:2"));
}

TEST_CASE("JUnit cases have names, times and states") {
  const auto tests = client::parse_test_times(kJunit, "r.xml");
  REQUIRE(tests.size() == 3);
  CHECK(reports::test_to_json(tests[0]) == Json{{"name", "S.a < b"}, {"seconds", 1234.5}, {"state", "passed"}});
  CHECK(tests[1].state == "failed");
  CHECK(tests[2].state == "skipped");
}

TEST_CASE("deep XML cannot exhaust the stack, and XML that is cut short is refused with its line") {
  std::string deep = "<testsuite>\n";
  for (int i = 0; i < 200'000; ++i) deep += "<a b='/>'>";
  deep += "<testcase name='deep'/>";
  CHECK_THROWS_WITH(client::parse_test_times(deep, "r.xml"), Contains("r.xml:2") && Contains("cut short"));
  for (int i = 0; i < 200'000; ++i) deep += "</a>";
  CHECK(client::parse_test_times(deep + "</testsuite>", "r.xml").at(0).name == "deep");
}

TEST_CASE("a damaged file is read or refused, and nothing else") {
  Edge edge{.id = "1",
            .output = "k.o",
            .cpu_seconds = 1,
            .front_ends = {{{80}, 1, 2, {{{{80}}, 3}}}},
            .device_code = {{{{80}}, 9}}};
  const std::string record = dump_json(edge_to_json(edge));
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 900; ++round) {
    std::string text = round % 3 == 0 ? kTwoBuilds : round % 3 == 1 ? kJunit : record;
    text[random() % text.size()] = static_cast<char>(random());
    if (round % 2 == 0) text.resize(random() % text.size());
    try {
      reports::BuildCosts costs;
      if (round % 3 == 1) costs.tests = client::parse_test_times(text, "f");
      if (round % 3 != 1) costs.edges = round % 3 == 0 ? ninja_edges(text) : reports::parse_edges(text, "f");
      reports::costs_trace(costs);
    } catch (const InputError&) {
      ++refused;
    }
  }
  CHECK(refused > 450);
}

TEST_CASE("a name in the CSV stays text") {
  const std::string csv = reports::costs_csv({.edges = {{.output = "=SUM(1,\"2\")"}}, .tests = {{"@a\nb"}}});
  CHECK_THAT(csv, Contains(R"x("'=SUM(1,""2"")")x") && Contains(R"(test,'@a\x0)"));
}
