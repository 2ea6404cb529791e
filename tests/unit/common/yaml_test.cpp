#include "common/yaml.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <string>

using Catch::Contains;
using weft::parse_yaml;
using weft::Yaml;

TEST_CASE("YAML scalars keep the text that was typed, and their place") {
  const Yaml root = parse_yaml("a: 3.10\né: [no, '010', ~]\nc:\n", "f.yml");
  CHECK(root.find("a")->text == "3.10");
  const auto& items = root.find("é")->items;
  CHECK((items[0].text == "no" && !items[0].quoted));
  CHECK((items[1].text == "010" && items[1].quoted));
  CHECK((items[2].text == "~" && items[2].is_null()));
  CHECK(to_string(items[1].place) == "f.yml:2:9");
  CHECK(to_string(root.find("c")->place) == "f.yml:3:1");
}

TEST_CASE("a YAML merge yields to the map's own keys, unless merging is off") {
  const std::string text = "base: &b {x: 1, y: 2}\nuse: {x: 3, <<: *b}\n";
  const Yaml merged = parse_yaml(text, "f.yml");
  CHECK(merged.find("use")->find("x")->text == "3");
  CHECK(merged.find("use")->find("y")->text == "2");
  const Yaml plain = parse_yaml(text, "f.yml", {.merge_keys = false});
  CHECK(plain.find("use")->find("<<")->is_map());
}

TEST_CASE("YAML that would lose something is refused at its place") {
  CHECK_THROWS_WITH(parse_yaml("a: 1\na: 2\n", "f.yml"), Contains("f.yml:2:1: duplicate key 'a', first on line 1"));
  CHECK_THROWS_WITH(parse_yaml("a: 1\n---\nb: 2\n", "f.yml"), Contains("f.yml:3:1: a second YAML document"));
  CHECK_THROWS_WITH(parse_yaml("a: 'x\nb: 2\n", "f.yml"), Contains("f.yml:1:4") && Contains("quote"));
  CHECK_THROWS_WITH(parse_yaml("if: !a && b\n", "f.yml"), Contains("in quotes"));
  CHECK_THROWS_WITH(parse_yaml("a: [${{ b }}]\n", "f.yml"), Contains("an unquoted ${{ }}"));
  CHECK_THROWS_WITH(parse_yaml("a: \xFF\n", "f.yml"), Contains("not UTF-8"));
  CHECK_THROWS_WITH(parse_yaml("a:\u00A01\nb: 2\n", "f.yml"), Contains("line 1 has a no-break space"));
  CHECK_THROWS_WITH(parse_yaml("a:\u00A01\n# b\nb: 2\n", "f.yml"), Contains("line 1 has a no-break space"));
  CHECK_THROWS_WITH(parse_yaml("```yaml\na: 1\n```\n", "f.yml"), Contains("Markdown fence"));
  CHECK_THROWS_AS(parse_yaml(",", "f.yml"), weft::InputError);
}

// tests/system/test_expand.py repeats these under a memory cap.
TEST_CASE("YAML that grows without bound is refused") {
  std::string bomb = "a0: &a0 [x, x]\n";
  for (int n = 1; n < 20; ++n) bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", n, n - 1);
  CHECK_THROWS_WITH(parse_yaml(bomb, "f.yml"), Contains("the aliases expand to more than"));
  CHECK_THROWS_WITH(parse_yaml("&a {b: [*a]}", "f.yml"), Contains("cycle"));
  CHECK_THROWS_WITH(parse_yaml(std::string(100'000, '['), "f.yml"), Contains("nests deeper"));

  std::string tower = "a0: &a0 x\n";
  for (int n = 1; n < 100; ++n) tower += fmt::format("a{0}: &a{0} [*a{1}]\n", n, n - 1);
  CHECK_THROWS_WITH(parse_yaml(tower, "f.yml"), Contains("nests deeper"));
  CHECK(parse_yaml(std::string(60, '[') + std::string(60, ']'), "f.yml").is_list());
}

TEST_CASE("a file's name can neither cut a message short nor control a terminal") {
  CHECK_THROWS_WITH(parse_yaml("[", std::string("\0\x1B.yml", 6)), Contains("\\x00") && Contains("not valid YAML"));
}
