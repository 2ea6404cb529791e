#include "common/units.hpp"

#include <catch2/catch.hpp>

using namespace weft;

TEST_CASE("durations are read and written with units") {
  CHECK(parse_duration("2h45m").count() == 9'900'000);
  CHECK(parse_duration("1.5s").count() == 1500);
  CHECK(format_duration(parse_duration("165m")) == "2h45m");
  CHECK(format_duration(Duration(500)) == "500ms");
  CHECK_THROWS_WITH(parse_duration("90", {"weft.yml", 3, 9}),
                    "weft.yml:3:9: '90' is not a duration; write it like 500ms, 90s or 2h45m");
  CHECK_THROWS_AS(parse_duration("99999999999999999999h"), InputError);
}

TEST_CASE("sizes tell decimal units from binary ones") {
  CHECK(parse_size("512MiB") == 512 << 20);
  CHECK(parse_size("16GB") == 16'000'000'000);
  CHECK_THROWS_AS(parse_size("16"), InputError);
}

TEST_CASE("times take any fraction and zone") {
  CHECK(format_time(parse_time("2026-03-01T01:02:03.4567890+02:00").value()) == "2026-02-28T23:02:03.456Z");
  CHECK(format_time(parse_time("2026-03-01 01:02:03.9999999999999-00:30").value()) == "2026-03-01T01:32:03.999Z");
  CHECK(format_time(parse_time("0001-01-01T00:00:00").value()) == "0001-01-01T00:00:00.000Z");
  CHECK(format_time(parse_time("2016-12-31T23:59:60.5Z").value()) == "2017-01-01T00:00:00.500Z");
  for (const char* bad : {"", "2026-13-01T00:00:00Z", "2026-02-30T00:00:00Z", "2026-03-01", "2026-03-01T01:02:0",
                          "2026-03-01T01:02:03Zx", "2026-03-01T01:02:03+2", "2026-03-01T01:02:03+ab:cd"}) {
    CAPTURE(bad);
    CHECK_FALSE(parse_time(bad));
  }
}
