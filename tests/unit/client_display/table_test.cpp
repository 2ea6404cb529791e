#include "client/display/table.hpp"

#include <catch2/catch.hpp>

namespace weft::client {

TEST_CASE("a table aligns its columns and leaves out empty ones") {
  Table table({">ID", "EMPTY", "NAME"});
  table.add({"7", "", "a\x1b[2J"});
  table.add({"123", "", "b"});
  CHECK(table.text() == " ID  NAME\n  7  a\\x1b[2J\n123  b\n");
}

TEST_CASE("a narrow table drops columns before it cuts a name, and keeps a name's end") {
  Table table({"JOB", "POOL", "STATE"});
  table.drop_if_narrow({"POOL"});
  table.add({"wheel-linux-aarch64-3.12", "ns-linux-64", "passed"});
  CHECK(table.lines(false, 45)[1] == "wheel-linux-aarch64-3.12  ns-linux-64  passed");
  CHECK(table.lines(false, 44)[1] == "wheel-linux-aarch64-3.12  passed");
  CHECK(table.lines(false, 26)[1] == "wheel...rch64-3.12  passed");
}

TEST_CASE("width is what a terminal gives each character") {
  CHECK(text_width("\u6f22\U0001F600") == 4);
  CHECK(text_width("e\u0301\u1ec7\u2713") == 3);
}

TEST_CASE("a table fits any width") {
  Table table({">ID", "NAME", "NOTE"});
  table.add({"1", "\u6f22\u5b57\u6f22\u5b57\u6f22\u5b57-name", "a note that is longer than all the rest"});
  for (size_t width = 1; width < 70; ++width) {
    for (const auto& line : table.lines(false, width)) REQUIRE(text_width(line) <= width);
  }
}

}  // namespace weft::client
